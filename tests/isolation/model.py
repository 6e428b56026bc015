"""What the users meant. This follows the rules in the manual, and knows nothing of the code.

A project is a label: an origin such as "shop", an id such as "id 3", or a plain folder on one
machine. Where the rules leave a choice, the model allows either outcome and demands neither.
"""

from dataclasses import dataclass, field

GLOBAL = "global"
# These origins have a team, whose place has the same name.
TEAMS = ("shop", "blog", "bank")
ORIGINS = (*TEAMS, "template")


@dataclass(eq=False)
class Repository:
    id: str
    origin: str | None = None
    # The id is in `.git` only after a write there. Until then, a copy doesn't share it.
    has_id: bool = False
    last_seen_origin: str | None = None


@dataclass(eq=False)
class Folder:
    repository: Repository | None
    is_worktree: bool = False
    # Whether the product has run here since the folder last changed.
    is_seen: bool = False


@dataclass(eq=False)
class Store:
    """A machine, a place or an export."""

    name: str
    user: str | None = None
    folders: dict[str, Folder] = field(default_factory=dict)
    # The pairs of projects that it knows to be merged.
    merges: set[frozenset[str]] = field(default_factory=set)
    # For each team that was joined here, the projects that the user agreed to send to it.
    agreed: dict[str, set[str]] = field(default_factory=dict)

    def project_of(self, path):
        repository = self.folders[path].repository
        if repository is None:
            return f"{self.name}:{path}"
        return repository.origin or repository.id

    def merged_with(self, project):
        projects = {project}
        for _ in self.merges:
            for pair in self.merges:
                if pair & projects:
                    projects |= pair
        return projects

    def folders_with_id(self, repository_id):
        """The checkouts whose project is that id's."""
        paths = [path for path in self.folders if self.project_of(path) == repository_id]
        return [self.folders[path] for path in paths]


@dataclass(eq=False)
class Text:
    token: str
    writer: Store
    # The project that it is in now. There are several if the rules leave that open.
    homes: set[str]
    is_private: bool = False
    is_erased: bool = False
    is_changed: bool = False
    # False for an earlier wording and a left-off reply, which needn't be shown anywhere.
    is_record: bool = True
    earlier_wordings: list["Text"] = field(default_factory=list)
    # Each project that it was ever put in.
    projects: set[str] = field(default_factory=set)
    # The projects that it was shared in at a moment when it could leave its machine.
    shared_in: set[str] = field(default_factory=set)
    # The teams that may have been sent it.
    teams: set[str] = field(default_factory=set)
    # The stores that must have its latest state, and those that have had any state of it.
    up_to_date: set[Store] = field(default_factory=set)
    reached: set[Store] = field(default_factory=set)
    # The id and the origin, if it has followed the one to the other.
    followed: tuple[str, str] | None = None

    def add_home(self, project):
        self.homes.add(project)
        self.projects.add(project)

    def arrive_at(self, store):
        self.up_to_date.add(store)
        self.reached.add(store)

    def change_on(self, machine):
        self.is_changed = True
        self.up_to_date = {machine}

    def release(self):
        if not self.is_private and not self.is_erased:
            self.shared_in |= self.homes


@dataclass(eq=False)
class Annotation:
    """A text that anyone adds to a record, also on a machine that hasn't heard of its move."""

    writer: Store
    record: Text
    # The project that it was written for, and those that someone who had it moved the record to.
    projects: set[str]


class Model:
    def __init__(self):
        self.machines = {
            "laptop": Store("laptop", "ann"),
            "desktop": Store("desktop", "ann"),
            "mate": Store("mate", "bob"),
        }
        self.places = {name: Store(name) for name in ("own", *TEAMS)}
        self.texts = {}
        self.annotations = {}
        self.repository_count = 0
        # Ids that were copied, or have met an origin before. Their records needn't follow.
        self.disputed_ids = set()
        # Origins that an id's records may have followed to.
        self.first_origins = set()

    # Folders

    def new_repository(self, origin=None):
        self.repository_count += 1
        return Repository(f"id {self.repository_count}", origin, last_seen_origin=origin)

    def copy_repository(self, original):
        copy = self.new_repository(original.origin)
        copy.last_seen_origin = original.last_seen_origin
        if original.has_id:
            copy.id = original.id
            copy.has_id = True
            self.disputed_ids.add(original.id)
        return copy

    def see(self, machine, path):
        """The product runs in a folder, and so learns of its origin. Returns its project."""
        folder = machine.folders[path]
        folder.is_seen = True
        repository = folder.repository
        if repository and repository.has_id and repository.origin != repository.last_seen_origin:
            if repository.last_seen_origin is None:
                self._follow_first_origin(machine, repository)
            else:
                self._correct_first_origin(repository)
            self.disputed_ids.add(repository.id)
        if repository:
            repository.last_seen_origin = repository.origin
        return machine.project_of(path)

    def see_for_writing(self, machine, path):
        project = self.see(machine, path)
        repository = machine.folders[path].repository
        if repository and not repository.origin:
            repository.has_id = True
        return project

    def _follow_first_origin(self, machine, repository):
        """An id's records follow it to its first origin, unless another checkout still has it."""
        if any(folder.is_seen for folder in machine.folders_with_id(repository.id)):
            return
        # Two origins are one project only by `projects merge`.
        if machine.merged_with(repository.id) & set(ORIGINS):
            return
        self.first_origins.add(repository.origin)
        for text in self.texts.values():
            is_up_to_date = machine in text.up_to_date
            known_homes = text.homes if is_up_to_date else text.projects
            if repository.id not in known_homes or text.writer.user != machine.user:
                continue
            if text.writer is not machine and text.writer.folders_with_id(repository.id):
                continue
            if is_up_to_date and repository.id not in self.disputed_ids:
                text.homes.remove(repository.id)
                text.change_on(machine)
            text.add_home(repository.origin)
            text.followed = (repository.id, repository.origin)
            if repository.id in text.shared_in:
                text.shared_in.add(repository.origin)

    def _correct_first_origin(self, repository):
        """What followed to a wrong origin may go back to the id."""
        for text in self.texts.values():
            if text.followed == (repository.id, repository.last_seen_origin):
                text.add_home(repository.id)

    # Records

    def write(self, machine, token, project, **details):
        text = Text(token, machine, {project}, projects={project}, **details)
        text.arrive_at(machine)
        self.texts[token] = text
        return text

    def reword(self, machine, old, token):
        [project] = old.homes
        text = self.write(machine, token, project, is_private=old.is_private, is_changed=True)
        text.earlier_wordings = [old, *old.earlier_wordings]
        # A quest keeps its identity, so it stays wherever a team has it.
        text.teams |= old.teams
        old.release()
        old.is_record = False
        old.up_to_date.clear()

    def move(self, machine, text, project):
        text.change_on(machine)
        text.homes = set()
        text.add_home(project)
        # Its history goes along, but to no team.
        for wording in text.earlier_wordings:
            wording.projects.add(project)

    def take_annotations_along(self, tokens, project):
        for token in tokens & self.annotations.keys():
            self.annotations[token].projects.add(project)

    def merge(self, machine, source, target):
        """The merge is also the user's yes for the target's teams on this machine."""
        for team, projects in machine.agreed.items():
            if team in machine.merged_with(target):
                projects |= machine.merged_with(source)
        machine.merges.add(frozenset((source, target)))

    # Carrying

    def release(self, machine):
        """What the machine holds may now become known elsewhere."""
        for text in self.texts.values():
            if machine in text.up_to_date:
                text.release()

    def carry(self, source, target, only=None):
        """Between one user's stores: everything, or `only` those projects."""
        for pair in source.merges:
            if only is None or pair <= only:
                target.merges.add(pair)
        for text in self.texts.values():
            if not text.is_record or source not in text.up_to_date:
                continue
            if only is None or (text.homes <= only and not text.is_erased):
                text.arrive_at(target)

    def allow_sending(self, machine, team):
        self.release(machine)
        for text in self.texts.values():
            if text.shared_in & machine.agreed[team]:
                text.teams.add(team)
                text.shared_in.add(team)

    def exchange_with_team(self, machine, team):
        """Demand the arrival of what is shared in the team's project, and has no other team."""
        place = self.places[team]
        for text in self.texts.values():
            if not text.is_record or text.is_private:
                continue
            if text.homes != {team} or text.teams != {team}:
                continue
            if machine in text.up_to_date:
                text.arrive_at(place)
            # A team isn't told of projects or privacy, so it can't carry such a change for a user.
            needs_own_place = machine.user == text.writer.user and text.is_changed
            if place in text.up_to_date and not needs_own_place:
                text.arrive_at(machine)

    def has_reason_to_ask(self, machine, team):
        return len(machine.merged_with(team)) > 1 or team in self.first_origins

    # Verdicts

    def may_team_have(self, team, token):
        if token in self.annotations:
            return team in self.annotations[token].projects
        return team in self.texts[token].teams

    def may_show(self, machine, project, text):
        projects = machine.merged_with(project) | {GLOBAL}
        if machine.user != text.writer.user:
            return bool(text.teams & projects)
        if machine in text.up_to_date:
            return bool(text.homes & projects) and not text.is_erased
        return bool((text.projects | text.teams) & projects)

    def must_show(self, machine, project, text):
        if not text.is_record or text.is_erased or machine not in text.up_to_date:
            return False
        return text.homes <= machine.merged_with(project) | {GLOBAL}

    def may_hold(self, machine, text):
        if text.is_erased and machine in text.up_to_date:
            return False
        return machine.user == text.writer.user or bool(text.teams)

    def must_hold(self, machine, text):
        """An erasure reaches a teammate only if the text was shared with them at that moment."""
        if not text.is_record or machine not in text.reached:
            return False
        if not text.is_erased:
            return True
        if machine.user == text.writer.user:
            return False
        homes = set(text.homes)
        for store in self.machines.values():
            for home in text.homes:
                homes |= store.merged_with(home)
        return text.is_private or not homes & text.teams
