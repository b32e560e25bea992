"""A Twilio bot on Pipecat, set up for density: 8 kHz throughout, every call in one process, no RTVI, no logging."""

import gc
import json
import os
import sys
import uuid
import wave

import onnxruntime
import uvicorn
from fastapi import FastAPI, WebSocket
from loguru import logger

logger.remove()
logger.add(sys.stderr, level="ERROR")

from pipecat.audio.turn.smart_turn.local_smart_turn_v3 import LocalSmartTurnAnalyzerV3
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import TTSSpeakFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.processors.audio.audio_buffer_processor import AudioBufferProcessor
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.services.cartesia.tts import CartesiaTTSService
from pipecat.services.deepgram.stt import DeepgramSTTService
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy, TurnAnalyzerUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

SETUP = json.loads(os.environ["BENCHMARK_SETUP"])
RATE = 8000
SECURE = "s" if SETUP.get("tls") else ""

app = FastAPI()

# Pipecat loads its VAD model again for each call. A model's session holds no call's state, so all calls can share one.
load_session = onnxruntime.InferenceSession
sessions = {}


def shared_session(path, *arguments, **options):
    if path not in sessions:
        sessions[path] = load_session(path, *arguments, **options)
    return sessions[path]


onnxruntime.InferenceSession = shared_session


def end_of_turn():
    if SETUP["turnModel"]:
        return TurnAnalyzerUserTurnStopStrategy(turn_analyzer=LocalSmartTurnAnalyzerV3())
    # The default adds 0.6 s to every response. Without it the turn ends on the final transcript.
    return SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=0)


def recorder(folder):
    """Writes a stereo WAV file two seconds at a time, as Trunkline does."""
    processor = AudioBufferProcessor(num_channels=2, buffer_size=2 * 2 * RATE)
    file = wave.open(os.path.join(folder, f"{uuid.uuid4()}.wav"), "wb")
    file.setparams((2, 2, RATE, 0, "NONE", ""))

    @processor.event_handler("on_audio_data")
    async def write(_processor, audio, _rate, _channels):
        file.writeframes(audio)

    return processor


@app.websocket("/stream")
async def stream(socket: WebSocket):
    await socket.accept()
    await socket.receive_json()
    start = await socket.receive_json()
    serializer = TwilioFrameSerializer(start["streamSid"], params=TwilioFrameSerializer.InputParams(auto_hang_up=False))
    transport = FastAPIWebsocketTransport(
        socket, FastAPIWebsocketParams(audio_in_enabled=True, audio_out_enabled=True, serializer=serializer)
    )
    host, key = SETUP["providersHost"], SETUP["apiKey"]
    instructions = SETUP["instructions"].replace("{from}", socket.query_params.get("from", ""))
    stt = DeepgramSTTService(api_key=key, base_url=f"ws{SECURE}://{SETUP.get('sttHost', host)}")
    llm = OpenAILLMService(
        api_key=key,
        base_url=f"http{SECURE}://{host}/v1",
        settings=OpenAILLMService.Settings(model="simulated", system_instruction=instructions),
    )
    tts = CartesiaTTSService(
        api_key=key, url=f"ws{SECURE}://{host}/tts/websocket", settings=CartesiaTTSService.Settings(voice="simulated")
    )
    caller, agent = LLMContextAggregatorPair(
        LLMContext(),
        user_params=LLMUserAggregatorParams(
            vad_analyzer=SileroVADAnalyzer(), user_turn_strategies=UserTurnStrategies(stop=[end_of_turn()])
        ),
    )
    recorders = [recorder(SETUP["recordings"])] if "recordings" in SETUP else []
    worker = PipelineWorker(
        Pipeline([transport.input(), stt, caller, llm, tts, transport.output(), *recorders, agent]),
        params=PipelineParams(audio_in_sample_rate=RATE, audio_out_sample_rate=RATE),
        enable_rtvi=False,
        enable_turn_tracking=False,
        idle_timeout_secs=None,
    )

    @transport.event_handler("on_client_connected")
    async def greet(_transport, _client):
        for each in recorders:
            await each.start_recording()
        if "greeting" in SETUP:
            await worker.queue_frame(TTSSpeakFrame(SETUP["greeting"]))

    @transport.event_handler("on_client_disconnected")
    async def hung_up(_transport, _client):
        await worker.cancel()

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()


# Keeps the imported modules out of every later collection, each of which stalls all calls.
gc.freeze()
uvicorn.run(app, host="127.0.0.1", port=SETUP["port"], loop="uvloop", log_level="error", ws_per_message_deflate=False)
