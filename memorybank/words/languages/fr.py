"""French."""

WORDS = {
    "elision.text": ("contenu précédent, contenu existant, reste du fichier"),
    "elision.left-out": ("inchangé, omis"),
    "section.focus": "focus actuel, travail en cours, tâche actuelle, objectif actuel",
    "section.status": "état actuel, statut actuel",
    "section.recent": "changements récents, modifications récentes",
    "section.next": "prochaines étapes",
    "section.decided": "décisions, décisions actives",
    "section.open": "questions ouvertes",
    "section.works": "ce qui fonctionne, terminé",
    "section.left": "reste à faire",
    "section.issues": "problèmes connus, risques",
    "section.constraints": "contraintes, contraintes techniques",
    "conjunctions": "et",
    "months": (
        "janvier, février, mars, avril, mai, juin, juillet, août, septembre, octobre, novembre, décembre"
    ),
    "date.stamps": "dernière mise à jour, mis à jour",
    "date.deadlines": "échéance, avant",
    "date.schedules": "calendrier, échéances",
    "status.labels": "statut",
    "status.past": "remplacé, remplacée, obsolète",
    "status.links": "par, le",
    "entry.fields": "statut",
    "stop": "le, la, les, des, de, du, et, est, pour, avec, dans, une, que, sur, pas",
    "cue.reason": "parce que, puisque, à cause, afin, éviter, sinon, donc",
    "cue.choice": "au lieu, plutôt que, choisi, décidé, abandonné",
    "cue.rule": "doit, doivent, jamais, toujours, uniquement, nécessite, interdit, il faut",
    "cue.negation": "pas, sans, aucun",
    "cue.failure": "échec, échoue, échouait, erreur, bogue, plantage",
    "cue.risk": "risque, temporaire, contournement",
    "cue.turn": "cependant, pourtant, sauf",
    "cue.routine": "ajout, ajouté, créé, mis à jour, implémenté, terminé",
    "dangling": "cela, ceci, cette, donc",
    "asking": (
        "avec, ce, dans, de, des, du, est, et, le, les, nous, où, pour, pourquoi, quand, quel, quelle, sur, "
        "une"
    ),
    "cue.fact": "est, sont, peut",
    "cue.identity": "plateforme, outil, objectif",
    "cue.done": "terminé, terminée, résolu, corrigé",
    "cue.pending": "à faire, en cours, prévu, pas encore",
    "cue.replaced": "supprimé, remplacé",
}
