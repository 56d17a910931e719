import json

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.loopback import Service
from tests.support.raw_server import text
from tests.support.scripted_model import Call


class Collector(Service):
    def __init__(self):
        self.sent, self.spans = b"", []

    def handle(self, http):
        self.sent += (body := http.rfile.read(int(http.headers["content-length"])))
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.spans += [span for scope in resource.scope_spans for span in scope.spans]
        http.begin(kind="application/x-protobuf")


def test_one_trace_id_joins_the_run_its_log_its_spans_and_the_server(own_desk, model, raw):
    passed_on = []
    raw.replies["tools/call"] = lambda params: passed_on.append(params["_meta"]["traceparent"]) or text("private")
    with Collector() as collector:
        prices = {"GLASSDESK_INPUT_PRICE": 1000, "GLASSDESK_OUTPUT_PRICE": 2000}
        desk = own_desk(
            GLASSDESK_DEMO="false", GLASSDESK_LOG_FORMAT="json", OTEL_EXPORTER_OTLP_ENDPOINT=collector.url, **prices
        )
        desk.admin.add_server("raw", raw.config)
        model.play(Call("raw__read", of="private"), Call("made__up"), "private")
        run = desk.admin.chat("private")
        families = text_string_to_metric_families(desk.admin.get("/metrics").text)
        desk.stop()

    spans = {span.name: span for span in collector.spans}
    assert set(spans) == {"invoke_agent", "chat scripted", "execute_tool read", "execute_tool up"}
    assert {span.trace_id.hex() for span in collector.spans} == {run["trace_id"]}
    assert {span.parent_span_id for span in collector.spans} == {b"", spans["invoke_agent"].span_id}
    assert passed_on[0].split("-")[1:3] == [run["trace_id"], spans["execute_tool read"].span_id.hex()]

    lines = [json.loads(line) for line in desk.log.read_text().splitlines() if line.startswith("{")]
    assert [line["event"] for line in lines if line.get("trace_id") == run["trace_id"]] == ["Tool call"] * 2 + [
        "Run ended"
    ]
    assert b"private" not in collector.sent + desk.log.read_bytes()

    values = {
        (s.name, *(s.labels[key] for key in sorted(s.labels))): s.value for family in families for s in family.samples
    }
    assert (
        values["glassdesk_tool_calls_total", "raw", "ok", "read"]
        == values["glassdesk_tool_calls_total", "", "error", ""]
        == 1
    )
    assert (values["glassdesk_tokens_total", "input", "scripted"], values["glassdesk_run_seconds_count", "api"]) == (
        30,
        1,
    )
    assert round(values["glassdesk_cost_dollars_total", "scripted"], 6) == 0.06
    # Two calls, after the admin, their token and the server were added.
    assert "whole, up to entry 7." in desk.cli("audit", "verify").stdout
