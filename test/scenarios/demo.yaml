- name: books a table, one detail at a time
  steps:
    - expect: Trunkline demo
    - say: I would like to book a table.
    - expect: { route: booking, reply: Which day }
    - say: Next Wednesday, please.
    - expect: what time
    - say: At half past six.
    - expect: how many
    - say: Do you have vegan food?
    - expect: { route: diets, reply: [vegan, how many] }
    - say: There will be four of us.
    - expect: what name
    - say: My name is Maria Lopez.
    - expect: { reply: [table for 4, Wednesday, at 6 30, Maria Lopez], tool: false }
    - say: Yes, please.
    - expect: { tool: book, arguments: { time: "18:30", party: 4, name: Maria Lopez }, reply: booked }
    - say: No, thank you.
    - expect: { reply: Goodbye, ended: agent_hung_up }

- name: takes several details at once, refuses what it cannot do, and accepts a correction
  startedAt: 2027-03-03T12:00:00
  llm: []
  steps:
    - say: Can I reserve a table for twelve on Monday at seven?
    - expect: { reply: [closed on Mondays, up to eight, Which day] }
    - say: Then Friday, for six people.
    - expect: what name
    - say: It's Kim.
    - expect: table for 6, on Friday March 5th, at 7 o'clock, under the name Kim
    - say: Yes, but at eight.
    - expect: { reply: at 8 o'clock, tool: false }
    - say: No, that's not right.
    - expect: What should I change
    - say: The name.
    - expect: what name
    - say: K, I, M, M.
    - say: That's all correct.
    - expect: { tool: book, arguments: { day: "2027-03-05", time: "20:00", party: 6, name: Kimm } }

- name: offers the keypad when it cannot make out a number
  startedAt: 2027-03-03T12:00:00
  llm: []
  steps:
    - say: Have you got any space tomorrow evening?
    - expect: what time
    - say: Said in dirty.
    - press: 7
    - expect: how many
    - say: Kero.
    - press: 2
    - say: Smith.
    - expect: table for 2, on Thursday March 4th, at 7 o'clock, under the name Smith
    - say: Oh, never mind.
    - expect: { reply: not booked, tool: false }

- name: answers questions by their meaning
  steps:
    - say: Where can we put the car?
    - expect: { route: parking }
    - say: Could my dog come along?
    - expect: { route: dogs }
    - say: When are you open?
    - interrupt: Sorry, how do I find the restaurant?
    - expect: { interrupted: true, reply: Harbour Street }

- name: leaves the rest to the chat model
  llm: [I do not know.]
  steps:
    - say: Who won the football last night?
    - expect: { route: chat, reply: I do not know }
