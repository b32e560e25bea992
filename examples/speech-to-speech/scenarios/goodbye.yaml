- name: hangs up after a goodbye
  llm: [{ say: Goodbye., tool: hang_up }]
  steps:
    - expect: { reply: planetarium }
    - say: That is all, thank you.
    - expect: { ended: agent_hung_up }
