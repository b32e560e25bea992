const list = (phrases: string) => phrases.split(/;\s+/);

/** Model-labelled. The classifier is built from an intent's `examples`, and scored on its `tests`. */
export const INTENTS = [
  {
    name: 'book',
    examples: list(`I'd like to book a table; can I make a reservation; do you have a table for two tonight;
      reserve a table for Friday; we want to come for dinner on Saturday`),
    tests: list(`table for four please; I want to reserve for tomorrow; is there anything free at eight;
      can you fit in six people on Sunday; I need a booking for tonight; could you put us down for seven o'clock;
      any availability this evening; I'm calling to get a table; we'd like to eat there next week;
      book me in for lunch; have you got room for three; I'd like a reservation for my birthday;
      can we get a spot for dinner; looking to reserve a booth; two people at half past six;
      hold a table for us please; can I book for a party of ten; make me a reservation; do you take bookings;
      I want to come in on Thursday night`),
  },
  {
    name: 'cancel',
    examples:
      list(`I need to cancel my booking; please cancel the reservation; we can't come any more; call off our table;
      remove my booking`),
    tests: list(`cancel my table; we won't be able to make it; I want to cancel tonight; take us off the list;
      scrap the reservation for Friday; something came up so we're not coming; delete my reservation please;
      I have to call off dinner; we no longer need the table; can you cancel for me; forget about our booking;
      I'm ill and can't come; drop the booking under Smith; please release our table; our plans fell through;
      I'd like to withdraw my reservation; cancel it; we aren't going to show up; how do I cancel;
      give our table to someone else`),
  },
  {
    name: 'hours',
    examples: list(`what time do you open; when do you close; what are your opening hours; are you open on Sunday;
      how late are you open`),
    tests: list(`are you open now; what time do you shut; when does the kitchen close; do you open for lunch;
      are you closed on Mondays; what are your hours today; open on Christmas day; until when do you serve;
      how early do you open; when is last orders; are you still open; what days are you closed;
      do you stay open late on weekends; tell me your hours; when do the doors open;
      is the restaurant open tomorrow; closing time please; are you open on public holidays;
      what time do you start serving; do you close in the afternoon`),
  },
  {
    name: 'location',
    examples: list(`where are you located; what is your address; how do I get there; which street are you on;
      can you give me directions`),
    tests: list(`where is the restaurant; what's the address; how do I find you; are you near the station;
      which part of town are you in; I'm lost where are you; what's your postcode; directions please;
      are you downtown; what's the nearest cross street; how far are you from the airport; which bus goes there;
      tell me where you are; what road is it on; is it close to the harbour; whereabouts are you;
      how do I walk there from the hotel; which subway stop is closest; I can't find the entrance;
      what neighbourhood is it`),
  },
  {
    name: 'parking',
    examples: list(`is there parking; where can I park; do you have a car park; is parking free; do you offer valet`),
    tests:
      list(`can I leave my car there; any parking nearby; where do I put the car; is there a garage; how much is parking;
      do you have a parking lot; can I park on the street; is there valet service; are there spaces for cars;
      do you validate parking; is it hard to park; disabled parking spaces; can I charge my electric car;
      is there room for a van; where should we park; do I need to pay to park; is the lot behind the building;
      can I park overnight; somewhere to leave a motorbike; we're driving so is there a space`),
  },
  {
    name: 'menu',
    examples:
      list(`what's on the menu; do you have vegetarian dishes; what kind of food do you serve; any gluten free options;
      what are today's specials`),
    tests:
      list(`do you serve pizza; is there anything vegan; what do you have to eat; can I hear the menu; do you do seafood;
      what desserts do you have; is there a kids menu; my son has a nut allergy; what's the soup today;
      do you serve steak; what cuisine is it; have you got dairy free food; what do you recommend;
      is the meat halal; do you have a wine list; any pasta dishes; what's the chef's special; do you do salads;
      is the food spicy; what starters are there`),
  },
  {
    name: 'human',
    examples: list(`can I speak to a person; let me talk to the manager; transfer me to someone; I want a real human;
      put me through to staff`),
    tests: list(`operator please; get me a human; I need to talk to somebody; is there a real person there;
      connect me to the front desk; can I have the manager; I don't want to talk to a robot; representative;
      let me speak with the owner; pass me to a colleague; I'd rather talk to a person; who is in charge there;
      transfer my call; can someone call me back; put the host on the phone; I want to speak to an employee;
      agent please; hand me over to someone; is a supervisor available; stop and get me a live person`),
  },
  {
    name: 'goodbye',
    examples: list(`goodbye; that's all thanks; see you later; nothing else thank you; have a good day`),
    tests:
      list(`bye; bye bye; thanks that's everything; okay see you then; I'm done; that will be all; talk to you later;
      good night; cheers bye; no more questions; take care; thanks for your help; I have to go now;
      all set thank you; see you soon; have a nice evening; that's it for today; great thanks goodbye;
      I'll hang up now; so long`),
  },
];
