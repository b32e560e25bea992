- name: books a table
  llm:
    - { tool: free_times, arguments: { day: "2030-03-05" } }
    - Seven is free. What name is it?
    - { tool: book, arguments: { day: "2030-03-05", time: "19:00", people: 2, name: Lee } }
    - { say: You are booked. Goodbye., tool: hang_up }
  # Keeps the scenario out of the diary.
  tools: { book: Booked. }
  steps:
    - expect: book a table
    - say: Yes, for two on the fifth of March, at seven.
    - expect: { tool: free_times, reply: what name }
    - say: It is Lee.
    - expect: { tool: book, arguments: { people: 2 }, ended: agent_hung_up }

- name: tells the hours without the LLM
  llm: []
  steps:
    - say: When do you open?
    - expect: { route: hours, reply: six, withinMs: 500 }
