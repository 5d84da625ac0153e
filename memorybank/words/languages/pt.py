"""Portuguese."""

WORDS = {
    "section.focus": "foco atual, trabalho atual, tarefa atual",
    "section.status": "status atual, estado atual",
    "section.recent": "mudanças recentes, alterações recentes",
    "section.next": "próximos passos, próximas etapas",
    "section.decided": "decisões, decisões ativas",
    "section.open": "questões em aberto, perguntas em aberto",
    "section.works": "o que funciona, concluído",
    "section.left": "o que falta",
    "section.issues": "problemas conhecidos, riscos",
    "section.constraints": "restrições, restrições técnicas",
    "conjunctions": "e",
    "months": (
        "janeiro, fevereiro, março, abril, maio, junho, julho, agosto, setembro, outubro, novembro, dezembro"
    ),
    "date.labels": "data",
    "date.stamps": "última atualização, atualizado",
    "date.deadlines": "prazo, até",
    "status.past": "substituído, substituída",
    "stop": "de, da, dos, das, que, em, para, por, uma, não, são",
    "cue.reason": "pois, devido a, por causa",
    "cue.choice": "em vez de, ao invés de, decidido, escolhido",
    "cue.rule": "deve, devem, sempre, apenas, somente, requer, obrigatório",
    "cue.negation": "não, sem",
    "cue.failure": "falha, falhava, quebra, erro",
    "cue.risk": "risco, limitação, ainda",
    "cue.turn": "porém, embora",
    "cue.routine": "adicionado, criado, atualizado, concluído",
    "dangling": "isso, isto",
    "asking": "ao, da, dos, em, foi, na, onde, os, porque, qual, quando, um, uma",
    "cue.fact": "é, são, pode",
}
