"""The steps of `map`."""

from typing import get_args

from signoff.approvals import MultiFieldRequest, RequestViewport, ask
from signoff.apps.grid.map.state import State
from signoff.apps.grid.map.tools import GRID, Drawing, Style, draw_map, survey_map
from signoff.language import is_chinese
from signoff.workflow import Update, as_text, question_text, reply

_WORDS = {
    "where": ("Which area should the map show?", "地图应显示哪个区域？"),
    "what": ("Which layers, and in what style?", "显示哪些图层？采用什么样式？"),
    "layers": ("Layers", "图层"),
    GRID: ("grid", "电网"),
    "style": ("Colour the grid by", "电网着色方式"),
    "loading": ("Loading", "负载率"),
    "voltage": ("Voltage", "电压"),
    "plain": ("Plain", "单色"),
    "detail": ("A detailed map of this view: {counts}.", "当前视图的详细地图：{counts}。"),
    "overview": (
        "An overview of this view: {counts}. For every detail, ask again at zoom {zoom} or closer.",
        "当前视图的概览图：{counts}。如需全部细节，请以 {zoom} 级或更近的视图重新提问。",
    ),
    "count": ("{layer} ({count})", "{layer} {count} 个要素"),
    "left_out": ("{count} small features are left out at this scale.", "此比例下省略了 {count} 个小要素。"),
    "empty": (
        "Nothing on these layers is in this view. The map's data is around latitude {lat}, longitude {lon}.",
        "当前视图内没有所选图层的要素。地图数据位于纬度 {lat}、经度 {lon} 附近。",
    ),
    "generated": (
        "The network has no map coordinates, so its layout is a drawing, not its real place.",
        "该电网没有地理坐标，图中布局仅为示意，并非实际位置。",
    ),
}


def _say(state: State, key: str, **values: object) -> str:
    return _WORDS[key][is_chinese(question_text(state))].format(**values)


def _layer_title(state: State, name: str) -> str:
    return _say(state, GRID) if name == GRID else name


async def survey(state: State) -> Update:
    offer = (await survey_map({"question": question_text(state)[:2000]})).value
    shown = offer.model_dump(exclude={"problems"})
    return {"offer": shown, "viewport": {}, "options": {}, "degraded": offer.problems}


async def ask_viewport(state: State) -> Update:
    hints = {name: state["offer"][name] for name in ("suggested", "bbox")}
    return {"viewport": await ask(RequestViewport(question=_say(state, "where"), **hints))}


async def ask_layers(state: State) -> Update:
    names = state["offer"]["layers"]
    titled = [{"const": name, "title": _layer_title(state, name)} for name in names]
    layer = {"type": "string", "enum": names, "oneOf": titled}
    layers = {"type": "array", "items": layer, "uniqueItems": True, "minItems": 1}
    style = {"type": "string", "enum": list(get_args(Style)), "default": state["offer"]["style"]}
    titles = [{"const": name, "title": _say(state, name)} for name in get_args(Style)]
    form = {
        "type": "object",
        "properties": {
            "layers": layers | {"title": _say(state, "layers"), "default": names},
            "style": style | {"title": _say(state, "style"), "oneOf": titles},
        },
        "additionalProperties": False,
    }
    question = MultiFieldRequest(question=_say(state, "what"), form=form)
    return {"options": await ask(question)}


async def draw(state: State) -> Update:
    offer = state["offer"]
    chosen = {"layers": offer["layers"], "style": offer["style"]} | state["options"]
    drawing = (await draw_map({"viewport": state["viewport"], **chosen})).value
    result = {name: getattr(drawing, name) for name in ("geojson", "detail", "counts", "left_out")}
    return reply(_summary(state, drawing), viewport=state["viewport"], **chosen, **result) | {
        "degraded": drawing.problems
    }


def _summary(state: State, drawing: Drawing) -> str:
    counts = [
        _say(state, "count", count=count, layer=as_text(_layer_title(state, name)))
        for name, count in drawing.counts.items()
    ]
    if not drawing.geojson["features"]:
        sentences = [_say(state, "empty", **state["offer"]["suggested"])]
    else:
        sentences = [_say(state, drawing.detail, counts=", ".join(counts), zoom=drawing.detail_zoom)]
    if drawing.left_out:
        sentences.append(_say(state, "left_out", count=drawing.left_out))
    if drawing.geojson["layout"] == "generated":
        sentences.append(_say(state, "generated"))
    return " ".join(sentences)
