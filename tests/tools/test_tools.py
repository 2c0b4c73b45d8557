from tests.support.lines import job


def call(server, tool="read_file", **args):
    return server.chat("probe").say(job("use_tool", tool=tool, args=args))


def test_start_and_end_are_streamed_and_recorded(server, tmp_path):
    (file := tmp_path / "file").write_text("content")
    chat = server.chat("probe")
    streamed = chat.stream(job("use_tool", tool="read_file", args={"path": str(file)}))
    assert [data["phase"] for event, data in streamed if event == "custom"] == ["start", "end"]
    query, start, end, answer = server.owner.events(chat.state()["trace_id"])
    assert (start["data"]["args"], end["data"]["result"]) == ({"path": str(file)}, "content")
    assert (query["type"], answer["data"]["text"]) == ("query", "content")


def test_arguments_are_strict(server):
    for args in ({"path": "x", "extra": 1}, {"path": "x", "seconds": 6}, {"path": "x", "seconds": "1"}, {}):
        assert call(server, **args).result == {"status": "refused", "code": "invalid_arguments"}


def test_failures_have_codes_and_no_value(server, tmp_path):
    missing = call(server, path=str(tmp_path / "missing"))
    assert missing.result == {"status": "failed", "code": "internal_error"}
    assert server.owner.events(missing["trace_id"], "tool_error")[0]["data"]["code"] == "internal_error"
    assert call(server, path="x", seconds=1).result["code"] == "timeout"
    assert [call(server, "scarce", path="").result.get("code") for _ in range(3)] == [
        None,
        None,
        "rate_limited",
    ]


def test_the_last_good_result_comes_with_its_age(server, tmp_path):
    (file := tmp_path / "file").write_text("content")
    assert call(server, path=str(file)).result["age"] is None
    file.unlink()
    again = call(server, path=str(file))
    assert (again.text, again.result["age"] > 0) == ("content", True)
    assert "last good result" in again["degraded"][0]
