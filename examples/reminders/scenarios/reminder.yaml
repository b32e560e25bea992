- name: takes a confirmation
  parameters: &row { first_name: Sam, when: Tuesday at ten }
  llm: []
  steps:
    - expect: { reply: [Hello Sam, Tuesday at ten] }
    - say: Yes, I can.
    - expect: { route: confirmed, ended: agent_hung_up }

- name: transfers someone who cannot come
  parameters: *row
  llm: [{ say: The desk will find you another time., tool: transfer, arguments: { to: desk } }]
  steps:
    - say: I am away that whole week.
    - expect: { transferredTo: "+14155550100" }

- name: repeats its question to someone who is silent
  parameters: *row
  llm: []
  steps:
    - waitMs: 11000
    - expect: { reply: still come, notReply: still there }
