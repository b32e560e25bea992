"""A LiveKit agent, set up for density: 8 kHz throughout, no turn model, no text streams, no load limit."""

import asyncio
import json
import logging
import math
import os

from aiohttp import web
from livekit.agents import Agent, AgentServer, AgentSession, JobContext, JobProcess, room_io
from livekit.plugins import cartesia, deepgram, openai, silero

SETUP = json.loads(os.environ["BENCHMARK_SETUP"])
RATE = 8000

logging.disable(logging.WARNING)


def prepare(process: JobProcess):
    process.userdata["vad"] = silero.VAD.load(sample_rate=RATE, min_silence_duration=0.25)


server = AgentServer(
    ws_url=SETUP["serverUrl"],
    api_key=SETUP["serverKey"],
    api_secret=SETUP["serverSecret"],
    host="127.0.0.1",
    port=0,
    load_threshold=math.inf,
    load_fnc=lambda: 0.0,
    initialize_process_timeout=60,
    setup_fnc=prepare,
)


@server.rtc_session()
async def answer(job: JobContext):
    host, key = SETUP["providersHost"], SETUP["apiKey"]
    session = AgentSession(
        vad=job.proc.userdata["vad"],
        stt=deepgram.STT(api_key=key, base_url=f"http://{host}/v1/listen", sample_rate=RATE),
        llm=openai.LLM(api_key=key, base_url=f"http://{host}/v1", model="simulated"),
        tts=cartesia.TTS(api_key=key, base_url=f"http://{host}", voice="simulated", sample_rate=RATE),
        turn_handling={"turn_detection": "vad", "endpointing": {"min_delay": 0.25}, "interruption": {"mode": "vad"}},
    )
    options = room_io.RoomOptions(
        audio_input=room_io.AudioInputOptions(sample_rate=RATE, auto_gain_control=False, pre_connect_audio=False),
        audio_output=room_io.AudioOutputOptions(sample_rate=RATE),
        text_input=False,
        text_output=False,
    )
    agent = Agent(instructions=SETUP["instructions"])
    await session.start(agent, room=job.room, room_options=options, record=False, session_host=False)


async def main():
    """Opens the port that the benchmark waits on only once the media server can send calls here."""
    ready = web.AppRunner(web.Application())
    await ready.setup()
    site = web.TCPSite(ready, "127.0.0.1", SETUP["port"])
    server.once("worker_registered", lambda *_: asyncio.ensure_future(site.start()))
    await server.run()


if __name__ == "__main__":
    asyncio.run(main())
