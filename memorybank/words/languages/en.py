"""English."""

WORDS = {
    "elision.text": (
        "previous content, existing content, original content, remaining content, earlier content, other "
        "content, previous sections, existing sections, remaining sections, other sections, previous "
        "entries, existing entries, earlier entries, older entries, previous text, existing text, rest of "
        "the file, rest of file, rest of the document, rest of document, rest of the content, rest of "
        "content, rest of the section, rest of section, everything else, the rest, "
        "existing code"
    ),
    "elision.left-out": (
        "unchanged, omitted, truncated, elided, snipped, continues, remains the same, stays the same, "
        "same as before, as before, for brevity, preserved, kept as is"
    ),
    "section.focus": (
        "current focus, current work focus, work focus, focus, current task, current work, active task, "
        "active work, current objective, current objectives, current goal, current goals, current plan, "
        "current priority, current priorities"
    ),
    "section.status": (
        "current status, status, project status, current state, overall status, current phase, "
        "implementation status, status summary, current project state, current project status"
    ),
    "section.recent": (
        "recent changes, recent work, recently completed, recent updates, recent activity, "
        "recent progress, recent accomplishments, recent achievements, recent developments, "
        "latest changes, latest updates"
    ),
    "section.next": (
        "next steps, next step, next actions, next action, next tasks, next priorities, next session, "
        "next up, up next, next, what's next, upcoming work, priorities"
    ),
    "section.decided": (
        "decided, decisions, active decisions, key decisions, recent decisions, current decisions, "
        "decisions made, important decisions"
    ),
    "section.open": (
        "open questions, open issues, open items, open points, questions, unresolved questions, "
        "unresolved issues, pending decisions, open decisions, outstanding questions, undecided"
    ),
    "section.works": (
        "what works, what's working, what is working, completed tasks, completed, done, completed work, "
        "completed features, completed milestones, working features"
    ),
    "section.left": (
        "what's left, what is left, what's left to build, what is left to build, remaining work, "
        "remaining tasks, remaining, to do, todo, backlog, current tasks, pending tasks, in progress, "
        "doing, ongoing tasks, ongoing work"
    ),
    "section.issues": (
        "known issues, known problems, known bugs, known limitations, known risks, risks, current issues, "
        "issues, blockers, current blockers"
    ),
    "section.constraints": "constraints, technical constraints, limitations",
    "section.principles": "principles, core principles, guiding principles",
    "section.gotchas": "gotchas, pitfalls, common pitfalls",
    "section.lessons": "lessons, lessons learned, lessons learnt, learnings, key learnings, insights",
    "section.patterns": "patterns, design patterns, key patterns, coding patterns, architectural patterns",
    "section.preferences": "preferences, user preferences",
    "home.decided": (
        "decision log, decisions log, decision record, decision records, decision history, "
        "technical decisions, key technical decisions, design decisions, key design decisions, "
        "architecture decisions, architectural decisions, evolution of decisions, "
        "evolution of project decisions"
    ),
    "home.patterns": "design patterns in use, important patterns",
    "home.preferences": "important patterns and preferences",
    "file.work": "tasks, todo, todos, backlog, plan, plans, roadmap, issues, bugs",
    "conjunctions": "and",
    "months": (
        "january jan, february feb, march mar, april apr, may, june jun, july jul, august aug, "
        "september sep sept, october oct, november nov, december dec"
    ),
    "date.labels": (
        "date, dated, when, completed, completed on, completion date, date completed, decided, decided on, "
        "decision date, timestamp, time"
    ),
    "date.stamps": (
        "last updated, last update, last modified, last reviewed, last verified, updated, modified, "
        "generated, log of updates made"
    ),
    "date.deadlines": (
        "due, deadline, deadlines, target, eta, until, by, before, expires, expected, planned for, "
        "scheduled, upcoming, roadmap"
    ),
    "date.schedules": (
        "plan, plans, planned, planning, schedule, timeline, milestones, roadmap, deadline, deadlines, due, "
        "upcoming, next, todo, goals, targets"
    ),
    "footer.openings": (
        "this log, this changelog, this journal, this document, this memory bank, this file is, "
        "this file should, this file tracks, this file records, this page is, end of log, end of file"
    ),
    "status.labels": "status, state, decision status",
    "status.settled": "resolved, answered, decided, settled, closed, done",
    "status.past": "superseded, superceded, deprecated, obsolete, replaced, reversed, revoked, withdrawn",
    "status.links": "by, on, in, see, since, as, adr, because",
    "record.choice": "decision, choice, chosen, chosen option, decision outcome, decision made",
    "current": "current, present",
    "entry.fields": "status, duration, version, period, start, started, end, created",
    "entry.parts": (
        "decision, rationale, reasoning, implementation details, implementation, details, implications, "
        "impact, context, consequences, alternatives, alternatives considered"
    ),
    "stop": (
        "a, about, an, and, are, as, at, be, been, but, by, can, could, did, do, does, for, from, had, "
        "has, have, how, i, if, in, into, is, it, its, of, on, or, our, should, so, that, the, their, "
        "them, there, these, they, this, to, us, was, we, were, what, when, where, which, who, why, will, "
        "with, would, you"
    ),
    "placeholder": (
        "rest unchanged, rest is unchanged, rest remains, remainder unchanged, content unchanged, "
        "remains the same, same as before, same as above, see above, as above, existing content, "
        "previous content, rest of the file, rest of the text, rest of the entries, omitted for brevity, "
        "summary here, summary goes here, lorem ipsum, as an ai, i cannot, i can't, i'm sorry, i am unable, "
        "please provide, [...], […], [truncated]"
    ),
    "placeholder.whole": (
        "none, null, n/a, ok, done, summary, summary:, placeholder, unchanged, no change, no changes, "
        "no summary, nothing to summarise, nothing to summarize"
    ),
    "cue.reason": (
        "because, since, so, force, due to, cause, root cause, avoid, prevent, otherwise, therefore, hence, "
        "thus, reason, why, in order to, lead to, led to, result in, which means, meaning, turned out, "
        "discovered, realised, realized, learned, eliminate, protect, guard against, preserve, "
        "for security, for safety, for compatibility, for performance"
    ),
    "cue.choice": (
        "instead, rather than, chose, chosen, choose, decide, decision, intentional, deliberate, "
        "on purpose, by design, reject, in favor of, in favour of, trade off, tradeoff, prefer, switched, "
        "revert, rolled back, abandon, deprecated, supersede, opted, opt in, dropped, removed, replaced, "
        "migrated, converted, explicit, kept, sole, source of truth, default to, fallback, fall back, "
        "falls back, backward, backwards, legacy, no longer, versus, vs"
    ),
    "cue.rule": (
        "must, mustn't, never, cannot, can't, could not, couldn't, do not, don't, does not, doesn't, won't, "
        "only, require, always, should, shouldn't, need, have to, has to, mandatory, forbidden, prohibited, "
        "not allowed, not support, unsupported, incompatible, unavailable, at most, at least, limit, quota, "
        "threshold, exclusive, regardless, restrict, pinned, expire, constraint, expect, depend on, "
        "rely on, relies on, enforce, maximum, minimum, capped"
    ),
    "cue.negation": (
        "not, no, none, nothing, neither, nor, without, isn't, wasn't, aren't, weren't, didn't, hasn't, "
        "haven't, unable, zero, lack, ignore, skipped"
    ),
    "cue.failure": (
        "fail, failure, break, broke, broken, bug, crash, hang, hung, stall, stuck, freeze, deadlock, race, "
        "leak, corrupt, overflow, overwrite, overwrote, lost, lose, loss, silent, swallow, wrong, "
        "incorrect, mismatch, missing, stale, invalid, malformed, conflict, collision, flaky, intermittent, "
        "timeout, timed out, throw, threw, panic, regress, infinite, indefinite, forever, permanently, "
        "accidental, unexpected, unintended, inconsistent, insufficient, blocking, blocked, bypass, exceed, "
        "violation, violate, denied, refuse, hardcoded, hard coded, false positive, too, confusion, "
        "pitfall, gotcha, trap, slow, expensive, fragile, brittle, unreliable, unstable, inaccurate, "
        "ambiguous, redundant, unnecessary, duplicate, truncated, exhausted, outage, bottleneck, collide, "
        "clash, drift, misleading, mistake, forgot, outdated, obsolete, impossible"
    ),
    "cue.risk": (
        "risk, risky, limitation, caveat, beware, careful, danger, dangerous, unsafe, insecure, vulnerable, "
        "vulnerability, expose, exposure, workaround, temporary, temporarily, for now, not yet, still, "
        "remain, pending, defer, deferred, postponed, untested, unverified, unresolved, known issue, debt, "
        "out of scope, assume, assumption, might, likely, no op"
    ),
    "cue.firm": (
        "because, cause, instead, must, never, cannot, can't, do not, don't, does not, doesn't, silent, "
        "intentional, deliberate"
    ),
    "cue.turn": (
        "but, however, although, though, even, despite, unless, except, whereas, previously, used to, "
        "originally, actually, was, were, had, would, could, which, if, when, until, before"
    ),
    "reported": "added, bumped, completed, created, implemented, merged, refactored, renamed, updated",
    "cue.routine": (
        "add, create, update, implement, new, complete, completion, test, passing, passed, pass, coverage, "
        "lint, doc, docs, documentation, documented, readme, guide, example, commit, committed, pushed, "
        "merged, bump, rename, refactor, cleanup, verified, confirmed, ran, see"
    ),
    "cue.praise": (
        "comprehensive, successful, success, enhance, enhancement, improve, improvement, better, robust, "
        "seamless, professional, excellent, clean, ready, achieve, achievement, milestone, experience, "
        "capability, capabilities, foundation, advanced, intelligent, operational, full, friendly"
    ),
    "label.why": "rationale, reason, reasoning, why, context, motivation, background, justification",
    "label.problem": (
        "root cause, cause, problem, issue, bug, symptom, fixed, fixes, bug fix, gotcha, pitfall, lesson, "
        "learning, discovery, finding, challenge, difficulty, difficulties, incident, security"
    ),
    "label.decision": (
        "decision, decided, design, solution, fix, resolution, breaking, approach, policy, note"
    ),
    "label.limit": (
        "constraint, limitation, known, risk, trade off, tradeoff, caveat, warning, important, rule, "
        "requirement, required, open, deferred, blocker, consequence"
    ),
    "label.routine": (
        "test, testing, verification, validation, verified, file, commit, documentation, docs, metric, "
        "statistics, stats, achievement, deliverable, success, benefit, impact, result, outcome, added, "
        "feature, process"
    ),
    "label.field": (
        "date, time, status, author, owner, branch, commit, duration, taskref, priority, version, "
        "last updated"
    ),
    "label.plain": (
        "added, changed, changes, enhanced, enhancements, improved, improvements, implemented, "
        "implementation, updated, updates, completed, complete, done, key, main, major, technical, details, "
        "detail, summary, overview, description, notes, note, context, rationale, reasoning, reason, "
        "decision, decisions, impact, implications, consequence, consequences, result, results, feature, "
        "features, achievements, accomplishments, work, unreleased, previous, latest, session, entry, code, "
        "debug, log, new, what, happened, utc, am, pm, pattern, benefit, benefits, steps, logged, made"
    ),
    "dangling": (
        "this, that, these, those, it, its, they, their, them, such, both, either, neither, the same, same, "
        "the latter, the former, so, thus, hence, therefore, otherwise, instead, then, and, or, which, was, "
        "were, is, are"
    ),
    "qualifying": "but, however, though, although, except, unless, yet",
    "synonyms": (
        "add introduce create new, allow permit enable accept, api endpoint route, app application program, "
        "argument parameter param flag option, auth authentication login signin credential oauth, "
        "authorization permission role access privilege, background async asynchronous, "
        "block reject refuse deny forbid prevent, browser client frontend ui, "
        "bug defect issue problem fault, build compile bundle, cache memoize, "
        "change switch replace migrate move, check validate verify confirm, "
        "choose chose chosen pick select decide decision adopt, "
        "concurrent parallel simultaneous race thread, config configuration setting option preference, "
        "container docker, cost price spend budget billing expensive cheap, crash panic abort exception, "
        "database db sql postgres sqlite, default fallback, defer postpone delay later future, "
        "delete remove drop purge erase, dependency library package sdk lib, "
        "deploy release publish ship rollout, deprecated obsolete legacy old, directory folder dir, "
        "disable off skip, doc documentation readme, duplicate twice double repeat dedupe, email mail smtp, "
        "empty blank null none missing, env environment, error fail failure exception broke broken break, "
        "expire expiry ttl stale temporary, fast quick speed performance slow latency, "
        "fix repair resolve solve workaround, format style convention, "
        "hang freeze stuck deadlock stall timeout, image picture photo screenshot, install setup, "
        "key secret token credential password, large big huge size, limit cap maximum max quota threshold, "
        "link url, llm model ai, load fetch read retrieve, log logging trace, lose lost loss overwrite, "
        "memory ram heap oom, message notification alert, minimum min least, name rename naming, "
        "order sequence sequential sort, prod production live, protect secure security safe guard, "
        "repo repository, request call, require need must mandatory, restart reboot reload, retry backoff, "
        "run execute invoke, save store persist storage write, send post submit, server backend service, "
        "show display render appear visible, silent swallow ignore hide, start launch startup boot init, "
        "stop shutdown exit terminate kill cancel, test spec coverage, time duration second minute, "
        "update upgrade bump, user customer visitor, wait timeout poll, wrong incorrect invalid mismatch, "
        "remain left outstanding pending unfinished incomplete todo, finish complete done, host hosting "
        "storage bucket, debug diagnose troubleshoot trace, fee charge commission payment, tenant "
        "organization org workspace, isolate separate apart partition, instance replica node process, "
        "command cli script, variable env var, automatic auto, manual hand, transient flaky intermittent, "
        "phase stage milestone step, term terminology word vocabulary, unavailable unreachable offline "
        "down, confirm confirmation dialog modal prompt, import upload ingest, export download, chunk piece "
        "fragment split, override implement subclass extend, version release tag, ignore exclude gitignore "
        "untracked, page screen view, generate produce emit, query search lookup filter, schedule cron "
        "periodic nightly, queue job worker, encrypt hash cipher, encoding charset unicode, translate "
        "translation language locale i18n, warning caution, lint linter formatter, mock stub fake, local "
        "localhost dev development, admin administrator owner, length size byte, immutable readonly frozen, "
        "connect connection socket, mobile phone android ios, reason cause rationale, guide rule guideline "
        "policy principle, mode state status, edit modify alter, copy clone sync mirror, receive incoming "
        "inbound, response reply answer, field column attribute property, record row entry item"
    ),
    "asking": (
        "actually, again, already, also, anything, anyone, else, ever, exactly, get, got, going, happen, "
        "happens, happened, just, many, me, much, my, now, please, rather, really, someone, something, "
        "sometimes, still, such, than, then, too, very, want, went, whether, yet, don, doesn, didn, isn, "
        "wasn, weren, aren, won, mustn, shouldn, t, s"
    ),
    "cue.fact": "is, are, has, can, may, will",
    "cue.identity": (
        "is a, is an, application, app, platform, tool, framework, library, aims, goal, purpose, designed "
        "to, helps, enables, allows, open source, mission"
    ),
    "cue.command": (
        "npm, npx, pnpm, yarn, bun, deno, pip, uv, poetry, pytest, python, cargo, gradlew, mvn, dotnet, "
        "make, docker, go test, go build, git, run, install, deploy, command, script, export, localhost"
    ),
    "cue.habit": (
        "all, every, each, use, follow, convention, consistent, via, through, standard, policy, single, "
        "separate, directly"
    ),
    "cue.done": (
        "done, complete, finished, implemented, resolved, fixed, merged, shipped, released, delivered, "
        "landed, added, created, established, closed, now"
    ),
    "cue.pending": (
        "todo, to do, not yet, not implemented, planned, pending, in progress, next, upcoming, future, "
        "remaining, later, wip, tbd, currently, blocked, awaiting, consider, investigate"
    ),
    "work.finished": (
        "completed, built, wrote, written, made, verified, confirmed, committed, deployed, published, "
        "passed, passing, achieved, approved, updated, removed, replaced, migrated, reverted, successfully, "
        "has been, have been"
    ),
    "work.open": (
        "yet to, deferred, not started, not built, not done, outstanding, to follow, next step, next steps, "
        "next phase, next milestone, next sprint, tbc, unresolved, incomplete, untested, unverified, proposed"
    ),
    "work.ongoing": (
        "focus, focused, working on, goal, objective, priority, underway, under way, ongoing, roadmap, "
        "backlog"
    ),
    "cue.replaced": (
        "no longer, removed, replaced, renamed, instead of, migrated, switched, dropped, deprecated, "
        "superseded, reverted, bumped, upgraded, changed, previously, formerly, obsolete, abandoned"
    ),
}
