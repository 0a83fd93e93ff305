"""A support bot, traced by the real SDK. Instrumenting is global, so it has a process of its own.

python instrumented.py MODEL_URL FOLDER
"""

import json
import sys
from pathlib import Path

from openai import OpenAI
from openinference.instrumentation.openai import OpenAIInstrumentor as OpenInference
from opentelemetry.exporter.otlp.json.file.trace_exporter import FileSpanExporter
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor as GenAI
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor


def answer(client, question):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": question}]
    while True:
        reply = client.chat.completions.create(model="small", messages=messages).choices[0].message
        if not reply.tool_calls:
            return
        messages.append(reply.model_dump(exclude_none=True))
        result = json.dumps({"status": "shipped"})
        messages.append({"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": result})


def main(url, folder):
    for name, instrumentor in (("genai", GenAI()), ("openinference", OpenInference())):
        with (
            (folder / f"{name}-otlp.jsonl").open("w") as otlp,
            (folder / f"{name}-console.json").open("w") as console,
        ):
            provider = TracerProvider()
            for exporter in (FileSpanExporter(stream=otlp), ConsoleSpanExporter(out=console)):
                provider.add_span_processor(SimpleSpanProcessor(exporter))
            instrumentor.instrument(tracer_provider=provider)
            client, tracer = OpenAI(base_url=url, api_key="none"), provider.get_tracer("bot")
            for question in ("Where is order 7?", "Danke schön"):
                with tracer.start_as_current_span("chat", attributes={"session.id": "s1"}):
                    answer(client, question)
            answer(client, "And order 8?")  # with no span around it, each call is its own trace
            instrumentor.uninstrument()
            provider.shutdown()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
