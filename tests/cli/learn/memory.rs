use crate::support::TestRepo;

const MEMORY: &str = r"# Memory

| Subject | Durable rule | Canonical home |
| --- | --- | --- |
| Types | Write `int\|null` | docs/types.md |
| Money | Use cents | docs/money.md |

| Archived on | Task | Summary | Archive reason | Durable lesson candidate | Promoted to |
| --- | --- | --- | --- | --- | --- |
| 2026-01-05 | SHOP-1 | Pipes | done | Quote a \| in shells | Pending Review |
| 2026-01-06 | SHOP-2 | Rounding | done | Round last | docs/money.md |
| 2026-01-07 | SHOP-3 | Mail | done | Retry once | this file |

| Subject | Durable rule | Canonical home |
| --- | --- | --- |
| Mail | Queue it | docs/mail.md |
";

#[test]
fn an_escaped_pipe_does_not_end_a_table() {
    let repo = TestRepo::new();
    repo.write(
        "MEMORY.md",
        MEMORY.replace('\n', "\r\n").replace("Promoted to", "Promoted\u{a0}to"),
    );
    insta::assert_snapshot!(repo.refused(0, "memory").stdout, @r"
    Durable rules: 3
    Archived rows: 3
    Pending promotion: 2
    - SHOP-1: Quote a | in shells (promoted to: Pending Review)
    - SHOP-3: Retry once (promoted to: this file)
    ");
}

#[test]
fn the_file_can_be_named_in_either_form_and_must_say_something() {
    let repo = TestRepo::new();
    repo.write("docs/notes.md", "No tables.\n");
    repo.refused(1, "memory review").has("[ERROR]").has("MEMORY.md");
    repo.ok("memory review --file docs/notes.md").has("[OK]");
    assert_eq!(repo.ok("memory --file=docs/notes.md --format json").json()["rules"], 0);
}

#[test]
fn no_lesson_is_passed_over_without_a_word() {
    let repo = TestRepo::new();
    let retyped =
        MEMORY.replace("Archived on", "**Archived On**").replace("this file", "`this file`");
    let other_columns = MEMORY.replace("| Summary ", "");
    repo.write(
        "MEMORY.md",
        [&retyped.replace(r"a \| in", "a | in"), MEMORY, &other_columns].join("\n"),
    );
    insta::assert_snapshot!(repo.ok("memory").stdout, @r"
    Durable rules: 9
    Archived rows: 5
    Pending promotion: 3
    [WARN] line 10 is not counted: it has 7 cells for 6 columns; write a pipe in a cell as \|
    [WARN] line 42 is not counted: its table needs the columns Archived on, Task, Summary, Archive reason, Durable lesson candidate, Promoted to
    - SHOP-3: Retry once (promoted to: `this file`)
    - SHOP-1: Quote a | in shells (promoted to: Pending Review)
    - SHOP-3: Retry once (promoted to: this file)
    ");
}
