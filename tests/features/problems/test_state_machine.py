"""No sequence of commands and merges reaches VERIFIED without a pass that came after every fix and failure.

The oracle knows nothing of parents or files: it keeps, for each pass, what its branch knew at the time.
"""

import datetime
import itertools
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import event, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from memorybank.bank.bank import open_workspace
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.problems.problem import MOVES
from memorybank.features.problems.show import show_problem
from memorybank.features.problems.write import (
    WriteOptions,
    add_event,
    report_verification,
    set_state,
    start_problem,
    verify,
)
from tests.support import IS_LONG_RUN

BRANCHES = st.integers(0, 2)
# Clocks disagree, and must not matter.
WRITINGS = st.integers(1, 3).map(
    lambda day: WriteOptions(datetime.datetime(2025, 3, day, tzinfo=datetime.UTC))
)


@dataclass
class Branch:
    workspace: Workspace
    doubts: set = field(default_factory=set)
    """Its fixes and failures."""
    passes: set = field(default_factory=set)
    """Each as (the doubts known when it ran, whether it was only reported)."""
    claims: set = field(default_factory=set)
    """The passes that a move to VERIFIED was allowed to rest on."""

    def covering(self, passes):
        fixed = any(kind == "fix" for kind, _ in self.doubts)
        return {each for each in passes if fixed and each[0] >= self.doubts}


class Handover(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.numbers = itertools.count()
        self.branches = []
        for name in "abc":
            (self.folder / name / ".mb").mkdir(parents=True)
            self.branches.append(Branch(open_workspace(cwd=self.folder / name, required=False)))

    def teardown(self):
        shutil.rmtree(self.folder)

    def state(self, at):
        return show_problem(self.branches[at].workspace, self.id).state

    def wrote(self, at, operation, *args, **flags):
        """Anything but `set` is taken while the problem is open, and leaves the state as it is."""
        before = self.state(at)
        try:
            assert operation(self.branches[at].workspace, self.id, *args, **flags).state == before
        except MbError:
            assert not MOVES[before]
            return False
        assert MOVES[before]
        return True

    @initialize(how=WRITINGS, fixes=st.integers(0, 2))
    def start(self, how, fixes):
        self.id = start_problem(self.branches[0].workspace, "It fails", "", how).id
        for _ in range(fixes):
            self.add(0, "FIX", how)
        self.merge(0, 1)
        self.merge(0, 2)

    @rule(at=BRANCHES, type=st.sampled_from(["FIX", "DEAD_END"]), how=WRITINGS)
    def add(self, at, type, how):
        if self.wrote(at, add_event, type, "The same words", how) and type == "FIX":
            self.branches[at].doubts.add(("fix", next(self.numbers)))

    @rule(at=BRANCHES, passed=st.booleans(), reported=st.booleans(), how=WRITINGS)
    def check(self, at, passed, reported, how):
        branch = self.branches[at]
        run = (verify, ["git", "--version" if passed else "--no-such-flag"])
        if self.wrote(at, *((report_verification, passed, "Seen") if reported else run), how):
            if passed:
                branch.passes.add((frozenset(branch.doubts), reported))
            else:
                branch.doubts.add(("failure", next(self.numbers)))

    @rule(at=BRANCHES, state=st.sampled_from(list(MOVES)), accept=st.booleans(), how=WRITINGS)
    def move(self, at, state, accept, how):
        branch = self.branches[at]
        usable = branch.covering(each for each in branch.passes if accept or not each[1])
        allowed = state in MOVES[self.state(at)] and (state != "VERIFIED" or bool(usable))
        try:
            assert set_state(branch.workspace, self.id, state, how, accept_reported=accept).state == state
        except MbError:
            assert not allowed
        else:
            assert allowed
            branch.claims |= usable if state == "VERIFIED" else set()

    @rule(at=BRANCHES, checks=st.lists(st.booleans(), max_size=1), accept=st.booleans(), how=WRITINGS)
    def finish(self, at, checks, accept, how):
        """The usual last steps, which chance alone would seldom put in a row."""
        for reported in checks:
            self.check(at, True, reported, how)
        self.move(at, "FIX_CANDIDATE", False, how)
        self.move(at, "VERIFIED", accept, how)

    @rule(source=BRANCHES, target_branch=BRANCHES)
    def merge(self, source, target_branch):
        theirs, ours = self.branches[source], self.branches[target_branch]
        for file in (theirs.workspace.root / ".mb/problems").rglob("*.md"):
            twin = ours.workspace.root / file.relative_to(theirs.workspace.root)
            assert not twin.exists() or twin.read_bytes() == file.read_bytes(), "git would conflict"
            twin.parent.mkdir(parents=True, exist_ok=True)
            twin.write_bytes(file.read_bytes())
        ours.doubts |= theirs.doubts
        ours.passes |= theirs.passes
        ours.claims |= theirs.claims

    @rule(order=st.permutations(range(3)), doubt=st.sampled_from(["fix", "failure"]), how=WRITINGS)
    def race(self, order, doubt, how):
        """One branch finishes while another casts doubt, and a third takes in the work of both."""
        finishing, doubting, merging = order
        self.finish(finishing, [False], False, how)
        self.add(doubting, "FIX", how) if doubt == "fix" else self.check(doubting, False, False, how)
        for source in (finishing, doubting):
            self.merge(source, merging)
            self.verified_rests_on_a_pass()

    @rule()
    def merge_all(self):
        for source, target in ((1, 0), (2, 0), (0, 1), (0, 2)):
            self.merge(source, target)
        assert self.state(0) == self.state(1) == self.state(2)

    @invariant()
    def verified_rests_on_a_pass(self):
        for branch in self.branches:
            report, proofs = show_problem(branch.workspace, self.id), branch.covering(branch.claims)
            if report.state == "VERIFIED":
                event("VERIFIED")
                assert proofs
                assert report.reported or not all(reported for _, reported in proofs)
            elif branch.claims:
                event("VERIFIED, then overtaken by a merge")


TestHandover = Handover.TestCase
TestHandover.settings = settings(max_examples=4000 if IS_LONG_RUN else 40, stateful_step_count=12)
