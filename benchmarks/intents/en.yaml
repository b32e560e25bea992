# Model-written and model-labelled. The classifier is built from `examples`, and measured on `heldOut` and `unrelated`.
intents:
  hours:
    examples:
      [
        What are your opening hours?,
        When do you close?,
        Are you open on Sundays?,
        What time do you open tomorrow?,
        How late are you open?,
      ]
    heldOut:
      [
        Are you still open?,
        What are the store hours on Saturday?,
        When do you shut for the night?,
        Can I come by after work or will you be closed?,
        Do you close for lunch?,
        um is it open on new year's day,
        From what time are you there in the morning?,
        How long are you open today?,
      ]
  address:
    examples:
      [
        Where are you located?,
        What is your address?,
        How do I get to the store?,
        Which street are you on?,
        Can you give me directions?,
      ]
    heldOut:
      [
        What's the address there?,
        Which part of the mall are you in?,
        How do I reach you from the motorway?,
        Where exactly is your store?,
        Is there a branch downtown?,
        i need directions to your shop,
        What road is it on?,
        Which bus stop is nearest to you?,
      ]
  orderStatus:
    examples:
      [
        Where is my order?,
        Has my package shipped?,
        When will my delivery arrive?,
        I want to track my parcel,
        My order has not come yet,
      ]
    heldOut:
      [
        I ordered on Monday and nothing's turned up,
        Could you look up my delivery?,
        Is my parcel on its way?,
        When should I expect it?,
        The tracking page hasn't changed in days,
        hi has my order gone out yet,
        My package is late,
        Do you know what day it's coming?,
      ]
  cancelOrder:
    examples:
      [
        I want to cancel my order,
        Please stop my purchase,
        Can I call off the delivery?,
        I ordered by mistake,
        Do not send the order,
      ]
    heldOut:
      [
        I'd like to cancel something I bought online,
        Can you stop that order before it ships?,
        I've changed my mind about the sofa,
        Please take back the order I just made,
        I don't want it anymore so don't send it,
        uh i need to cancel,
        I clicked buy by accident,
        Call the whole purchase off please,
      ]
  returns:
    examples:
      [
        I want to return an item,
        How do I get a refund?,
        Can I send this back?,
        I would like my money back,
        What is your return policy?,
      ]
    heldOut:
      [
        Can I get my money back on this?,
        I need to bring something back,
        It's the wrong size and I want to swap it,
        How do returns work?,
        My refund hasn't come through,
        i wanna send these back,
        Can I return a gift?,
        Is it too late to give it back?,
      ]
  damaged:
    examples:
      [
        My item arrived broken,
        The product does not work,
        It was damaged in the post,
        The thing I bought is faulty,
        It stopped working after a week,
      ]
    heldOut:
      [
        The lamp came in pieces,
        My new headphones have no sound on one side,
        The box was soaked and everything inside is ruined,
        It's scratched all over,
        The motor died on day two,
        this thing is broken,
        The zip came apart the first time,
        It doesn't charge at all,
      ]
  payment:
    examples:
      [
        Which payment methods do you take?,
        Can I pay by card?,
        Do you accept cash?,
        Can I pay in instalments?,
        How can I pay?,
      ]
    heldOut:
      [
        Do you take Visa?,
        Can I pay with my phone?,
        Is it cash only?,
        Do you offer financing?,
        Could I use a debit card?,
        how do i pay for it,
        Can I split it between two cards?,
        Do you accept vouchers as payment?,
      ]
  wrongCharge:
    examples:
      [
        I was charged twice,
        There is a mistake on my bill,
        I do not recognise this charge,
        You took too much money,
        My invoice is wrong,
      ]
    heldOut:
      [
        You've taken the money twice,
        My card was billed for more than I agreed,
        What is this payment of forty dollars?,
        The invoice has an item I never bought,
        I was billed after I cancelled,
        there's an error on my receipt,
        Why was I charged for shipping when it's free?,
        The price you charged isn't the one advertised,
      ]
  password:
    examples:
      [
        I forgot my password,
        I cannot log in,
        My account is locked,
        How do I reset my password?,
        The website will not let me sign in,
      ]
    heldOut:
      [
        It says my password is incorrect,
        Help me get back into my account,
        I've lost my login details,
        How can I change my password?,
        Too many attempts and now I'm blocked,
        cant sign in on the website,
        My verification code doesn't work,
        It won't accept my email and password,
      ]
  stock:
    examples:
      [
        Do you have this in stock?,
        Is it available in blue?,
        When will it be back in stock?,
        Do you sell headphones?,
        Are there any left?,
      ]
    heldOut:
      [
        Is the black one still available?,
        Do you have any in a size ten?,
        When are you getting more in?,
        Do you stock bike pumps?,
        Is it sold out everywhere?,
        have you got the blue kettle in,
        How many do you have left?,
        Can you see if another store has it?,
      ]
  person:
    examples:
      [
        I want to speak to a person,
        Put me through to an agent,
        Can I talk to a human?,
        Get me the manager,
        Operator please,
      ]
    heldOut:
      [
        Can I speak with somebody real?,
        Human please,
        Get me an advisor,
        I'd rather talk to one of your staff,
        Is the manager available?,
        just put me through to someone,
        Customer service please,
        Stop and let me talk to a person,
      ]
  goodbye:
    examples: [Goodbye, That is all thank you, I have no more questions, Thanks and have a nice day, Bye for now]
    heldOut:
      [
        Thanks bye,
        That'll be all,
        No that's it for now,
        Great talk soon,
        Have a lovely weekend,
        ok thanks a lot goodbye,
        I think we're done here,
        See you then,
      ]
unrelated:
  - Do you do home installation?
  - Can I apply for a job there?
  - I want to update my phone number
  - Do you sell gift cards to companies in bulk?
  - What's the meaning of life?
  - Is this call being recorded?
  - Could you speak more slowly?
  - I'm driving at the moment
  - It's spelled with two t's
  - No
  - Nine one seven
  - Do you price match?
  - Can I leave a review somewhere?
  - How do I assemble the bookshelf?
  - Is the paint safe for children?
  - I'd like to buy a television
  - My discount code isn't working
  - Do you ship on Saturdays?
  - Who is your chief executive?
  - Stop sending me text messages
  - I lost my wallet in your car park
  - What did you just say?
  - Can I book a fitting appointment?
  - My daughter told me to call
  - Do you have a toilet for customers?
  - I'm not asking for a refund, just advice
  - Is it going to rain?
  - How do I join the loyalty scheme?
  - What size should I get?
  - Are your products made locally?
  - Play some music
  - Hang on, someone's at the door
