gateways:
  browser: {}
agents:
  default:
    sts: { provider: openai-realtime, voice: marin }
    greeting: Hello, this is the planetarium. How can I help?
    instructions: >-
      You answer the planetarium's telephone. Shows start on the hour from ten until six, and a ticket costs twelve
      dollars. Reply in one or two short sentences. When the caller has no more questions, say goodbye and hang up.
    tools:
      hang_up: { builtIn: hangUp }
  minicpm:
    sts: { provider: minicpm, url: "ws://127.0.0.1:9060/backend", local: true }
    localOnly: true
    greeting: Hello. What shall we talk about?
    instructions: You are a friendly guide to the night sky. Keep your answers short.
  moshi:
    sts: { provider: moshi, url: "ws://127.0.0.1:8998/api/chat", local: true }
    localOnly: true
