//! A damaged file is handled, or refused by its name and left as it is.

use super::{busy_project, copy_of, sample};
use crate::support::TestRepo;
use crate::workflow::at_work;

/// Between them they read every kind of file. Each succeeds on undamaged state.
const READERS: &[&str] = &[
    "verify --strict",
    "workflow status",
    "workflow context T-2",
    "workflow report T-1",
    "session list",
    "session handoff T-2",
    "board render",
    "learn list",
    "learn dream",
    "memory review",
    "recall explain T-6",
    "map callers Loan::fee",
    "init status",
    "init setup --agent claude",
    "recall compile --task T-8 --file src/Cart",
    "recall log-outcome --task T-6 --by ann --commit abc --outcome proposal.2026-01-03.002=helpful",
    "session checkpoint T-2 --title Note",
    "board card update T-10 --next Test",
    "edit discard T-5 --by lead --reason Manual",
];

#[derive(Clone, Copy, Debug)]
enum Damage {
    Truncated,
    Empty,
    WrongType,
    WrongFields,
    Deep,
    Conflicted,
    Newer,
    Huge,
}

impl Damage {
    const ALL: [Self; 8] = [
        Self::Truncated,
        Self::Empty,
        Self::WrongType,
        Self::WrongFields,
        Self::Deep,
        Self::Conflicted,
        Self::Newer,
        Self::Huge,
    ];

    fn inflict(self, repo: &TestRepo, file: &str) {
        let good = repo.read_bytes(file);
        let text = String::from_utf8_lossy(&good);
        let replace = |pattern, with| regex::Regex::new(pattern).unwrap().replace_all(&text, with);
        match self {
            Self::Truncated => repo.write(file, &good[..good.len() / 2]),
            Self::Empty => repo.write(file, ""),
            Self::WrongType => repo.write(file, "[7]\n"),
            Self::WrongFields => {
                repo.write(file, &*replace(r#"(task_id|status|id)": ?"[^"]*""#, r#"$1": [-1]"#))
            }
            Self::Deep if file.contains(".json") => repo.write(file, r#"{"a":["#.repeat(100_000)),
            Self::Deep => repo.write(file, format!("{text}{}a\n", "> - [".repeat(100_000))),
            Self::Conflicted => {
                repo.write(file, format!("<<<<<<< a\n{text}\n=======\n>>>>>>> b\n"))
            }
            Self::Newer => repo.write(file, &*replace(r#"(version": ?"?)\d+"#, "${1}99")),
            Self::Huge => {
                let file = std::fs::File::options().write(true).open(repo.path(file)).unwrap();
                file.set_len(200 << 20).unwrap();
            }
        }
    }
}

#[test]
fn a_damaged_file_is_handled_or_named() {
    let project = busy_project();
    let healthy = copy_of(&project);
    for reader in READERS {
        healthy.ok(reader);
    }

    let paths = project.files().into_keys();
    let files: Vec<_> = paths
        .map(|path| path.strip_prefix(project.path("")).unwrap().to_str().unwrap().to_owned())
        .collect();
    let cases = files.iter().flat_map(|file| Damage::ALL.map(|damage| (file, damage))).collect();
    let mut faults = Vec::new();
    for (file, damage) in sample(cases, 24) {
        let repo = copy_of(&project);
        damage.inflict(&repo, file);
        let faults_here = READERS.iter().filter_map(|reader| fault_of(&repo, file, reader));
        faults.extend(faults_here.map(|fault| format!("{file}, {damage:?}: {fault}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_file_that_would_take_minutes_or_gigabytes_is_refused_by_name() {
    let values = format!(r#"{{"later": [{}0]}}"#, "0,".repeat(2_000_000));
    for (file, content, limit) in [
        ("src/.gitignore", "a*\n".repeat(1_000_000), "the limit for an ignore file"),
        (".agent-loop/init.json", values, "the limit for JSON"),
    ] {
        let repo = at_work("true");
        repo.write(file, content);
        repo.refused(1, "workflow finish T-1 --by ann --learning none").has(file).has(limit);
    }
}

fn fault_of(repo: &TestRepo, file: &str, reader: &str) -> Option<String> {
    let stamp = || repo.path(file).metadata().ok().map(|m| (m.len(), m.modified().unwrap()));
    let before = stamp();
    let run = repo.run(reader);
    let name = std::path::Path::new(file).file_stem().unwrap().to_str().unwrap();
    let fault = match run.code {
        0 => return None,
        -1 | 101 => "crashes",
        _ if !run.stdout.contains(name) && !run.stderr.contains(name) => "does not name it",
        _ if stamp() != before => "refuses, but changes it",
        _ => return None,
    };
    Some(format!("`{reader}` {fault}\n{run}"))
}
