"""German."""

WORDS = {
    "elision.text": ("bisheriger inhalt, vorheriger inhalt, rest der datei"),
    "elision.left-out": ("unverändert, ausgelassen"),
    "section.focus": "aktueller fokus, aktueller arbeitsfokus, aktuelle aufgabe, aktueller schwerpunkt",
    "section.status": "aktueller status, aktueller stand",
    "section.recent": "letzte änderungen, aktuelle änderungen, kürzliche änderungen, neueste änderungen",
    "section.next": "nächste schritte",
    "section.decided": (
        "entscheidungen, aktive entscheidungen, aktuelle entscheidungen, wichtige entscheidungen"
    ),
    "section.open": "offene fragen, offene punkte",
    "section.works": "was funktioniert, abgeschlossen, erledigt",
    "section.left": "was noch fehlt, offene aufgaben",
    "section.issues": "bekannte probleme, risiken",
    "section.constraints": "einschränkungen, technische einschränkungen",
    "section.lessons": "erkenntnisse",
    "section.patterns": "entwurfsmuster, muster",
    "home.decided": "entscheidungsprotokoll, entscheidungslog, technische entscheidungen",
    "conjunctions": "und",
    "months": (
        "januar, februar, märz, april, mai, juni, juli, august, september, oktober okt, november, "
        "dezember dez"
    ),
    "date.labels": "datum",
    "date.stamps": "zuletzt aktualisiert, letzte aktualisierung, aktualisiert, stand",
    "date.deadlines": "frist, fällig, bis",
    "status.settled": "geklärt, gelöst, beantwortet, erledigt",
    "status.past": "ersetzt, überholt, veraltet",
    "status.links": "durch, am",
    "stop": "der, die, das, und, ist, mit, für, von, zu, den, nicht, ein, eine, auf, wird, werden",
    "cue.reason": "weil, damit, wegen, deshalb, daher, sonst, ursache, vermeiden, verhindern, verhindert",
    "cue.choice": "statt, anstatt, anstelle, entschieden, gewählt, bewusst, verworfen",
    "cue.rule": "muss, müssen, darf, dürfen, nie, niemals, immer, nur, erfordert",
    "cue.negation": "nicht, kein, keine, ohne",
    "cue.failure": "fehler, fehlgeschlagen, absturz, falsch, fehlt, fehlende",
    "cue.risk": "risiko, achtung, einschränkung, vorläufig",
    "cue.turn": "aber, jedoch, obwohl, wenn",
    "cue.routine": "hinzugefügt, erstellt, aktualisiert, implementiert, abgeschlossen",
    "dangling": "dies, diese, dieser, dadurch, deshalb, daher",
    "asking": "das, der, ein, eine, ist, mit, und, von, wann, warum, welche, wie, wir, wird, wo, wurde, zu",
    "cue.fact": "ist, sind, kann",
    "cue.identity": "anwendung, plattform, werkzeug, ziel",
    "cue.habit": "alle, jede, jeder, verwenden, nutzt, ausschließlich",
    "cue.done": "abgeschlossen, erledigt, implementiert, umgesetzt, behoben",
    "cue.pending": "geplant, offen, ausstehend, noch nicht, nächste, in arbeit",
    "cue.replaced": "nicht mehr, entfernt, ersetzt, veraltet",
}
