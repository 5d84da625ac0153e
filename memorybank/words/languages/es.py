"""Spanish."""

WORDS = {
    "elision.text": ("contenido anterior, contenido existente, resto del archivo, resto del contenido"),
    "elision.left-out": ("sin cambios, omitido"),
    "section.focus": (
        "enfoque actual, foco actual, trabajo actual, tarea actual, foco de trabajo actual, "
        "enfoque de trabajo actual"
    ),
    "section.status": "estado actual",
    "section.recent": "cambios recientes, últimos cambios",
    "section.next": "próximos pasos, siguientes pasos",
    "section.decided": (
        "decisiones, decisiones activas, decisiones tomadas, decisiones clave, decisiones actuales"
    ),
    "section.open": "preguntas abiertas, cuestiones abiertas",
    "section.works": "qué funciona, lo que funciona, completado",
    "section.left": "qué falta, lo que falta, pendiente, pendientes",
    "section.issues": "problemas conocidos, riesgos",
    "section.constraints": "restricciones, restricciones técnicas",
    "section.lessons": "lecciones aprendidas, aprendizajes",
    "section.patterns": "patrones, patrones de diseño",
    "home.decided": (
        "registro de decisiones, decisiones de diseño, decisiones técnicas, decisiones técnicas clave"
    ),
    "conjunctions": "y",
    "months": (
        "enero ene, febrero, marzo, abril abr, mayo, junio, julio, agosto, septiembre setiembre, octubre, "
        "noviembre, diciembre dic"
    ),
    "date.labels": "fecha",
    "date.stamps": "última actualización, actualizado",
    "date.deadlines": "fecha límite, plazo, hasta",
    "date.schedules": "cronograma, próximos",
    "status.labels": "estado",
    "status.settled": "resuelto, resuelta, respondida",
    "status.past": "reemplazado, reemplazada, sustituido, sustituida, obsoleto, obsoleta",
    "status.links": "por, el",
    "entry.fields": "estado",
    "stop": "el, la, los, las, de, del, que, en, con, para, por, una, se, es, y",
    "cue.reason": "porque, ya que, debido a, evitar, causa, causaba, para que",
    "cue.choice": "en lugar de, en vez de, decidió, decidimos, eligió, descartado",
    "cue.rule": "debe, deben, nunca, siempre, solo, requiere, obligatorio, no se puede",
    "cue.negation": "sin",
    "cue.failure": "falla, fallaba, fallo, rompe, rompía, incorrecto",
    "cue.risk": "riesgo, limitación, cuidado, todavía",
    "cue.turn": "pero, sin embargo, aunque",
    "cue.routine": "añadido, agregado, creado, actualizado, implementado, completado",
    "dangling": "esto, este, esta, eso",
    "asking": (
        "al, como, cómo, con, cuál, cuándo, del, dónde, el, en, es, la, las, los, para, por, que, qué, se, "
        "un, una, y"
    ),
    "cue.fact": "es, son, puede",
    "cue.identity": "aplicación, plataforma, herramienta, objetivo",
    "cue.habit": "todos, todas, cada, usar, mediante",
    "cue.done": "completado, completada, completadas, implementado, resuelto, hecho",
    "cue.pending": "pendiente, pendientes, próximo, falta, en curso",
    "cue.replaced": "ya no, eliminado, reemplazado, migrado",
}
