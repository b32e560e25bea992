"""Puts each Twilio stream into a LiveKit room, in place of LiveKit's SIP service. It runs on the harness's core."""

import asyncio
import base64
import json
import os
import time
import uuid

import numpy as np
from aiohttp import web
from livekit import api, rtc

SETUP = json.loads(os.environ["BENCHMARK_SETUP"])
RATE = 8000
FRAME_MS = 20
AGENT_WAIT_S = 14
SILENT_PEAK = 400
REPLY_BREAK_S = 0.45
# Silence before each reply, so that the caller's buffer covers this process's own lateness.
JITTER_BUFFER = b"\xff" * (RATE * 60 // 1000)

codes = ~np.arange(256) & 0xFF
magnitudes = ((((codes & 0x0F) << 3) + 0x84) << ((codes >> 4) & 7)) - 0x84
FROM_MULAW = np.where(codes & 0x80, -magnitudes, magnitudes).astype(np.int16)
ASCENDING = np.argsort(FROM_MULAW).astype(np.uint8)
TO_MULAW = ASCENDING[np.searchsorted(FROM_MULAW[ASCENDING], np.arange(-32768, 32768)).clip(max=255)]


async def play(track: rtc.Track, socket: web.WebSocketResponse, stream_sid: str):
    last_sound = 0.0
    async for event in rtc.AudioStream(track, sample_rate=RATE, frame_size_ms=FRAME_MS):
        samples = np.frombuffer(event.frame.data, np.int16).astype(np.int32)
        # WebRTC fills a gap with silence. The simulated voice never pauses, so leaving silence out shows the gap.
        if np.abs(samples).max() > SILENT_PEAK and not socket.closed:
            lead = JITTER_BUFFER if time.monotonic() - last_sound > REPLY_BREAK_S else b""
            last_sound = time.monotonic()
            payload = base64.b64encode(lead + TO_MULAW[samples + 32768].tobytes()).decode()
            await socket.send_json({"event": "media", "streamSid": stream_sid, "media": {"payload": payload}})


async def join(room: rtc.Room, microphone: rtc.AudioSource) -> rtc.Track:
    """Returns the agent's voice once it has answered."""
    voice = asyncio.get_running_loop().create_future()
    room.once("track_subscribed", lambda track, *_: voice.set_result(track))
    grants = api.VideoGrants(room_join=True, room=uuid.uuid4().hex)
    token = api.AccessToken(SETUP["serverKey"], SETUP["serverSecret"]).with_identity("caller").with_grants(grants)
    await room.connect(SETUP["serverUrl"], token.to_jwt())
    await room.local_participant.publish_track(
        rtc.LocalAudioTrack.create_audio_track("caller", microphone),
        rtc.TrackPublishOptions(source=rtc.TrackSource.SOURCE_MICROPHONE),
    )
    return await asyncio.wait_for(voice, AGENT_WAIT_S)


ringing = {}


async def answer(request: web.Request):
    """The call rings until its agent is in the room."""
    room, microphone, call = rtc.Room(), rtc.AudioSource(RATE, 1, queue_size_ms=100), uuid.uuid4().hex
    try:
        ringing[call] = room, microphone, await join(room, microphone)
        verbs = f'<Connect><Stream url="ws://{request.host}/stream/{call}"/></Connect>'
    except TimeoutError:
        await room.disconnect()
        verbs = '<Reject reason="busy"/>'
    return web.Response(text=f"<Response>{verbs}</Response>", content_type="text/xml")


async def stream(request: web.Request):
    room, microphone, voice = ringing.pop(request.match_info["call"])
    socket = web.WebSocketResponse(compress=False)
    await socket.prepare(request)
    await socket.receive_json()
    playing = asyncio.create_task(play(voice, socket, (await socket.receive_json())["streamSid"]))
    try:
        async for message in socket:
            if media := message.json().get("media"):
                samples = FROM_MULAW[np.frombuffer(base64.b64decode(media["payload"]), np.uint8)]
                await microphone.capture_frame(rtc.AudioFrame(samples.tobytes(), RATE, 1, len(samples)))
    finally:
        playing.cancel()
        async with api.LiveKitAPI(SETUP["serverUrl"], SETUP["serverKey"], SETUP["serverSecret"]) as server:
            name = room.name
            await room.disconnect()
            await server.room.delete_room(api.DeleteRoomRequest(room=name))
        await microphone.aclose()
    return socket


app = web.Application()
app.add_routes([web.post("/answer", answer), web.get("/stream/{call}", stream)])
web.run_app(app, host="127.0.0.1", port=SETUP["port"], print=None, access_log=None)
