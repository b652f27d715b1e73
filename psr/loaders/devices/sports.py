"""Map the sport labels of devices, services and logs to one canonical name per sport."""

import re
import unicodedata
from functools import lru_cache

# The first match wins. The patterns apply to lower-case text without accents.
SPORT_PATTERNS = {
    "transition": r"^transition|\bto \w+ transition",
    "multisport": r"multi ?sport|triathlon|duathlon",
    "e-biking": r"\be (mountain )?bik|\be (enduro )?mtb|\be(bik|mtb)|electri|pedelec",
    "motorcycling": r"motor ?(cycl|bik|rad)",
    "horseback riding": r"horse",
    "cross country skiing": r"(cross ?country|nordic|xc|skate|classic|roller) ?ski|langlauf"
    r"|langrenn|(ski|esqui|sci) d[ei] fond",
    "alpine skiing": r"(alpine|downhill|resort) ?ski|\bski alpin|skifahren|esqui alpino|sci alpino",
    "ski touring": r"back ?country ski|ski (tour|mountaineer|de rando)|skitour|sci ?alpinismo",
    "skating": r"skat(e|ing)\b|schaats|eislauf|schlittschuh|patin|pattina",
    "swimming": r"swim|schwimm|zwem|nata[ct]|\bnuot|\bsimning|svøm|pływa|плаван|水泳|スイム|游泳"
    r"|simbassang|bassangsim|\buinti|uszas|plavani",
    "rowing": r"\brow(s|ing|er)?\b|\bruder|roei|aviron|rameur|\bremo\b|canottaggio|scull"
    r"|\brodd|\broning|soutu|wioslar|wiosłow|гребл",
    "cycling": r"cycl|\bbik(e|ing)|\bride\b|radfahr|rennrad|fiets|wielren|\bvelo\b|\bvtt\b|\bmtb\b"
    r"|cicl|\bbici|pedal|cykl|sykl|kolarstwo|mountainbik|spinning|вело|заезд|ライド|サイクリング|骑行"
    r"|pyorail|kerekpar|rowerze",
    "hiking": r"\bhik(e|ing)|wander|randonnee|senderismo|escursion|vandring|fottur|хайкинг",
    "walking": r"walk|\bgehen|spazier|wandel|\bmarche\b|caminat|caminar|camminat|caminhada|ходьба"
    r"|ウォーキング|步行|^gang$|^gatur$|^gaing$|promenad|kavely|chodzenie|gyaloglas",
    "running": r"\brun(s|ning)?\b|trailrun|\bjog|treadmill|lauf|loopband|hardlo|course a pied"
    r"|course sur|^course$|^trail$|carrera|correr|\bcorsa|corrida|lopning|\bløb|\bbieg|бег"
    r"|ランニング|跑步|lopband|løping|tredemølle|juoksu|futas|futopad|tapis roulant",
    "strength": r"strength|weight|\bgym\b|kraft|kracht|gewicht|muscu|fuerza|pesas|\bpesi\b"
    r"|styrke|treinamento de forca|voimaharj|силов",
    "soccer": r"soccer|^football$|fu(ss|ß)ball|voetbal|futbol|futebol|^calcio$",
    "basketball": r"basketbal|baloncesto|pallacanestro",
    "handball": r"handbal|balonmano",
    "volleyball": r"volleybal|voleibol|pallavolo",
}
UNSPECIFIED_SPORT = re.compile(
    r"other|generic|all|unknown|uncategorized|sonstiges?"
    r"|annan|andet|annet|autre|overig|otr[oa]s?|outros?|altro|[\d ]*"
)
# What devices and services write when the user selects no sport.
VAGUE_SPORTS = frozenset({"other", "training", "workout", "fitness equipment", "cardio"})
# Sports that keep their own label as their name.
OTHER_SPORT = re.compile(
    r"kayak|canoe|paddl|surf|sail|golf|yoga|pilates|tennis|padel|squash|badminton|climb|snow"
    r"|elliptical|stair|hockey|rugby|football|cricket|lacrosse|wheelchair|hiit|crossfit"
)
LIFT_SERVED_SPORT = re.compile(r"alpine skiing|(resort )?snowboard(ing)?")
# Higher speeds are GPS errors or travel in a vehicle.
MAX_SPEEDS_M_S = {"running": 12.5, "walking": 6.0, "hiking": 6.0, "swimming": 3.0, "rowing": 8.0}
DEFAULT_MAX_SPEED_M_S = 45.0


def detect_sport(text: str | None) -> str | None:
    """Return the known sport that `text`, a title or a session type, mentions."""
    return _match_sport(text or "")


def normalize_sport(label: str | None) -> str | None:
    """Return the canonical sport for `label`. An unknown label is returned normalized."""
    normalized = _normalize_label(label or "")
    return (
        None if UNSPECIFIED_SPORT.fullmatch(normalized) else detect_sport(normalized) or normalized
    )


def is_known_sport(sport: str) -> bool:
    """Return whether the normalized `sport` is known, rather than an untranslated label."""
    return sport in SPORT_PATTERNS or bool(OTHER_SPORT.search(sport))


def is_virtual(*texts: str | None) -> bool:
    """Return whether `texts` name a simulator, whose positions are not the athlete's."""
    return any(re.search(r"virtu|zwift|rouvy|mywhoosh", text or "", re.I) for text in texts)


def get_max_speed(sport: str | None) -> float:
    return MAX_SPEEDS_M_S.get(sport or "", DEFAULT_MAX_SPEED_M_S)


@lru_cache(maxsize=4096)
def _match_sport(text: str) -> str | None:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", _normalize_label(text)))
    unaccented = unicodedata.normalize("NFC", unaccented)
    return next(
        (sport for sport, pattern in SPORT_PATTERNS.items() if re.search(pattern, unaccented)), None
    )


def _normalize_label(label: str) -> str:
    """Return `label` as lower-case words: 'VirtualRide' and 'virtual_ride' give 'virtual ride'."""
    spaced = re.sub(r"(?<=[a-zE])(?=[A-Z][a-z])|[_\-\0\ud800-\udfff]", " ", label)
    return " ".join(unicodedata.normalize("NFKC", spaced).lower().split())
