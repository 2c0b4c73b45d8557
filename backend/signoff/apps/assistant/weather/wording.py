"""Reads a weather question: whether it is one, and for where and when."""

import re
from collections.abc import Sequence
from datetime import date

MOST_PLACES = 5
MOST_DAYS = 16  # as far as Open-Meteo looks
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_COUNTS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_COUNT = rf"\d{{1,2}}|{'|'.join(_COUNTS)}"
_TIME = re.compile(
    r"\b(?:(?:for|in|on|over|during|at|by|this|the|next|coming|rest of|last) )*+"
    r"(?:day after tomorrow|to(?:day|night|morrow)"
    r"|yesterday|(?:right )?now|later|soon|currently|moment|week(?:end|ly)?|morning|afternoon|evening"
    rf"|night|noon|{'|'.join(_WEEKDAYS)}"
    rf"|(?:{_COUNT}|few|couple(?: of)?)[ -](?:day|week|hour)s?|days?|month|\d\d?(?::\d\d)? ?[ap]m)(?:'?s)?\b"
    r"|(?:未来|最近|接下来)?[\d一二两三四五六七八九十几]+[天周]|大?[今明后昨][天日晚早]|现在|目前"
    r"|[这本下]个?(?:周|星期)[一二三四五六日天末]?"
    r"|(?:周|星期)[一二三四五六日天末]|[上下中]午|晚上|早上|最近|未来"
)
_WEATHER = re.compile(r"\b(?:weather|wether|forecasts?|meteorolog\w+)\b|天气|气温|气象")
# Words that mostly mean weather, then those that often mean something else.
_SKY = (
    r"\b(?:rain(?:s|y|ing|fall)?|snow(?:s|y|ing|fall)?|sunny|sunshine|cloudy|overcast|wind[sy]?|breezy"
    r"|humid(?:ity)?|fog(?:gy)?|(?:thunder|snow|rain)?storm(?:s|y|ing)?|lightning|hail(?:ing)?|sleet"
    r"|drizzl\w+|precipitation|tornado(?:e?s)?|hurricanes?|blizzards?|muggy|umbrella|raincoat|skies|brolly|icy"
    r"|wind ?chill|dew ?point|downpours?|flurries|gusts?|gusty|heatwave|monsoon|typhoon|pollen|smog"
    r"|(?:uv|heat) (?:index|wave)|(?:flood|heat|frost) (?:warning|watch|advisory)|temp(?:eratures?)?)\b"
    r"|下雨|下雪|有雨|有雪|降[雨水雪温]|刮风|风大|多少度|几度|温度|带伞|晴|冷不冷|热不热|[冷热]吗|穿什么"
    r"|晒|阴天|多云|台风|打雷|雷阵雨|雾霾|湿度|紫外线|[多很]冷|[多很]热|零下"
)
_CONDITION = re.compile(
    rf"{_SKY}|\b(?:sun|sky|clouds|thunder|showers|freez(?:e|ing)|frost|icy|hot(?:ter)?|cold(?:er)?"
    r"|cool(?:er)?|warm(?:er)?|chilly|degrees|climate|conditions|outlook|jacket|coat|sweater|boots"
    r"|shorts|gloves|sunscreen|sunglasses|scarf|sandals|hoodie|pour(?:ing)?|scorching|balmy|sweltering"
    r"|nippy|mild|gloomy|dreary|sunblock|galoshes|parka)\b|(?:(?<=the )|(?<=\| ))(?:high|low)s?\b"
    r"|\b(?:(?<=is )it|nice|like|looking) (?:outside|out)\b|\boutside like\b"
    r"|\bcoming down out\b"
)
_FRAME_WORDS = """
    a about above ahead also am an and any appear are area around at atmospheric average bad be been below
    blowing bring can carry celsius chance chances check chill city clear come coming could current d data
    describe details did do does doing dry enough expect expected extended fahrenheit feel find for get
    getting give go going gonna good got happen has have heavy here hey high highest how hows i if in inch
    inches info information is it its just keep kind know let like likelihood likely ll local location look
    looking looks low lowest m many me much my near need nice odds of ok on or our out outdoors outlook
    outside over pack please possibility predicted prediction probability pull re read really record report
    s say see severe should show situation snow so speed start status stay still stop suppose supposed take
    tell than that the there think to today too town type under up update us very want was we wear wet what
    whats when whether will with wonder wondering would you
"""
_FRAME = set(_FRAME_WORDS.split())
_FRAME_ZH = re.compile(
    r"请问?|帮我|告诉我|我?想知道|查询|查看|查|看看|一下|预报|情况|怎么?样|如何|会不会|是否|需要|多少"
    r"|外面|这里|出门|最[高低]|什么|[的会有要吗呢啊是那在]"
)
_OTHER_SENSE = re.compile(
    r"\b(?:sales|revenue|demand|load|budget|market|stocks?|economic|economy|financial|cash|growth|price"
    r"|traffic|oven|cook\w*|bak(?:e|ed|ing)|boil\w*|body|fever|thermostat|water|oil|engine|cpu|fridge"
    r"|mars|venus|moon|o[nf] the sun|app|api|climate change|why|causes?|define|means?|under the weather)\b"
    r"|\bhow (?:do|does|are) .* (?:work|form|made)|\bset\b|为什么|油温|体温|绕组|负荷"
)
# Questions about the weather that name none of it.
_ROUNDABOUT = re.compile(
    r"\b(?:kind|sort|type) of (?:day|night|morning|week(?:end)?)\b.*\b(?:it|have|having|expect)\b"
    r"|\b(?:will|would|going to|gonna)\b.*\bget (?:wet|soaked|drenched|sunburn\w*)"
    r"|\b(?:good|nice|fine|ok|okay|suitable)\b.* for (?:an? |the )?(?:picnic|barbecue|bbq|hike|hiking|beach)"
    r"|\b(?:what|how) (?:should|do) i (?:need to )?(?:wear|dress)\b(?! (?:to|for|with) (?:an?|the|my)\b)"
    r"|\b(?:is it|it'?s|it be) (?:too|so) (?:hot|cold|warm|wet) (?:out|for|to (?:go|walk|run|swim|play))\b"
    r"|\b(?:current|outdoor|outside|today'?s|tomorrow'?s) conditions\b"
)
_PLACE = re.compile(r"\b(?:in|for|at|near|around|of)\s+(?=([^?!;|]+))")
_WORD = re.compile(r"[^\W\d_]+")


def _without_time(text: str) -> str:
    return " ".join(_TIME.sub(" | ", text.lower().replace("’", "'")).split())


def _is_known(word: str) -> bool:
    return word in _FRAME or bool(_WEATHER.fullmatch(word) or _CONDITION.fullmatch(word))


def _named_place(text: str) -> str:
    """The words after "in", say. They may be weather words, as in Hot Springs."""
    for found in sorted(_PLACE.finditer(text), key=lambda found: not found[0].startswith("in")):
        place = re.sub(r"\b(?:like|please|be|is|will|going|look\w*|for|at|on)\b.*", "", found[1]).strip(" .,")
        words = _WORD.findall(place)
        leads_on = words and words[0] in _FRAME - {"the"}
        if not leads_on and not all(map(_is_known, words)):
            return re.sub(r"^the |(?: weather| forecast| area)+$", "", place)
    return ""


def _strange_words(text: str) -> list[str]:
    text = _FRAME_ZH.sub(" ", _CONDITION.sub(" ", _WEATHER.sub(" ", text)))
    return [word for word in _WORD.findall(text) if word not in _FRAME]


def is_about_weather(question: str) -> bool:
    """A weather word, and beside it little but a place, a time and the words of any question."""
    text = _without_time(question)
    place = _named_place(text)
    rest = text.replace(place, " ") if place else text
    if _OTHER_SENSE.search(text) or len(place.split()) > 6:
        return False
    strange = _strange_words(rest)
    if _WEATHER.search(rest):
        return len(strange) <= (2 if "forecast" in rest and "weather" not in rest else 3)
    if not text.isascii() and not place:
        return bool(_CONDITION.search(rest)) and len("".join(strange)) <= 4
    anchored = "|" in text or re.search(r"\b(?:it|outside|in)\b", rest)
    return bool(_CONDITION.search(rest) and anchored and not strange)


def may_be_about_weather(question: str) -> bool:
    """The more that points to the weather, the more strange words a question may hold."""
    text = _without_time(question)
    if _OTHER_SENSE.search(text):
        return False
    if re.search(r"\bweather\b|天气", text) or _ROUNDABOUT.search(question.lower()):
        return True
    place = _named_place(text)
    placed = bool(place) and any(f"{word} {place}" in text for word in ("in", "for", "near", "around"))
    strange = len(_strange_words(text.replace(place, " ") if placed else text))
    outdoors = bool(re.search(r"\b(?:outside|outdoors|out there)\b", text))
    impersonal = bool(re.search(r"\b(?:is|will|\w+'s) it\b|\bit(?:'s| will| is)\b", text))
    timed = "|" in text or bool(re.search(r"\b(?:will|going to|gonna|expect\w*|current|chances?)\b", text))
    if re.search(_SKY, text) or _WEATHER.search(text):
        asks = re.match(r"(?:any|is there|are there|(?:should|do|will) (?:i|we))\b", text)
        brief = len(text.split()) <= 3
        return strange <= (4 if timed or outdoors or impersonal or asks else 2 if brief else int(placed))
    if _CONDITION.search(text):
        return strange <= 2 * outdoors + timed + impersonal - 1 + bool(re.search(r"\b(?:wear|bring)\b", text))
    fine_day = re.search(r"\b(?:nice|good|beautiful) day\b", question.lower())
    return bool(impersonal and (fine_day or (not strange and (timed or placed or outdoors))))


def places_in(question: str) -> list[str]:
    """Each may end in a region after a comma: "Paris, Texas"."""
    text = _without_time(re.sub(r"\S+@\S+|\b(?i:e-?mail|mail|send)\b", " ", question[:500]))
    named = [
        _named_place(part) for part in re.split(r"\band (?=in |for |what|how|is |will |the weather)", text)
    ]
    strange = _strange_words(text)
    # Among several strange words, capitals mark the name.
    names = [word for word in strange if strange[2:] and word.title() in question]
    written = " and ".join(filter(None, named)) or " ".join((names or strange)[:4])
    several = r"\band\b|\bor\b|[、和与]" + ("|," if re.search(r",.*\band\b", written) else "")
    places = (place.strip(" ,") for place in re.split(several, written))
    return list(dict.fromkeys(_as_typed(place, question) for place in places if place))


def _as_typed(place: str, question: str) -> str:
    found = re.search(re.escape(place), question, re.IGNORECASE)
    return found[0] if found else place


def is_about_the_past(question: str) -> bool:
    return bool(
        re.search(r"(?i)\b(?:yesterday|last (?:night|week|month|year)|record)\b|昨|上周|去年", question)
    )


def names_a_time(question: str) -> bool:
    return bool(_TIME.search(question.lower()))


def days_in(question: str, dates: Sequence[date]) -> list[int]:
    """Which of the forecast's days are asked for. The first is today, where the place is."""
    text = question.lower()
    for digit, word in enumerate("一二三四五六七八九十", 1):
        text = re.sub(rf"(?<![周期十]){word}(?=[天周])", str(digit), text.replace("两", "二"))
    if span := re.search(rf"(in )?(?<![a-z\d])({_COUNT})[ -]?(day|week|天|周)", text):
        count = int(span[2]) if span[2].isdigit() else _COUNTS.index(span[2]) + 1
        count *= 7 if span[3] in ("week", "周") else 1
        return [at for at in range(len(dates)) if (at == count if span[1] else at < count)]
    weekdays = {
        at for at, name in enumerate(_WEEKDAYS) if re.search(f"{name}|[周期]{'一二三四五六日'[at]}", text)
    }
    weekdays |= {5, 6} if re.search("weekend|周末", text) else set()
    first = 7 - dates[0].weekday() if dates and re.search("next week|下个?(?:周|星期)", text) else 0
    week = range(len(dates))[first : first + 7]
    cues = (
        "today|tonight|now\\b|今|现在",
        "(?<!after )tomorrow|明[天日晚早]",
        "after tomorrow|(?<!大)后天",
        "大后天",
    )
    chosen = {at for at, cue in enumerate(cues[: len(dates)]) if re.search(rf"(?<![a-z])(?:{cue})", text)}
    chosen |= {at for at in week if dates[at].weekday() in weekdays}
    return sorted(chosen) or list(week if re.search("week|month|周|星期", text) else week[:3])
