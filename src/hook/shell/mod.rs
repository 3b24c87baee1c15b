//! What a shell script would run, as far as its text shows. Nothing here runs or judges anything.

mod word;
mod wrappers;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use tree_sitter::{Node, Parser};

use self::word::Variables;
pub(crate) use self::word::Word;
use self::wrappers::Inner;
use crate::error::refuse;

/// How many wrappers and quoted scripts may lie within each other.
const MAX_NESTING: usize = 16;
/// Variables and `eval` can make a short script spell a huge one.
const MAX_BYTES_READ: usize = 32 << 20;

#[derive(Debug, Default)]
pub(crate) struct Script {
    /// In the order of the text. A wrapper such as `env` or `sh -c` is followed by what it runs.
    pub(crate) commands: Vec<Command>,
    pub(crate) redirections: Vec<Redirection>,
}

#[derive(Clone, Debug)]
pub(crate) struct Command {
    pub(crate) program: Word,
    pub(crate) arguments: Vec<Word>,
    /// Its standard input, where a here-document or a piped `echo` spells it out.
    pub(crate) input: Option<String>,
    /// Where earlier `cd`s have led, from the folder that the script starts in.
    pub(crate) folder: Utf8PathBuf,
}

#[derive(Debug)]
pub(crate) struct Redirection {
    pub(crate) file: Word,
    pub(crate) writes: bool,
    pub(crate) folder: Utf8PathBuf,
}

impl Script {
    /// Reads all that can be read: a syntax error hides no command around it.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let mut reader = Reader::default();
        reader.read(text, 0)?;
        Ok(reader.script)
    }
}

impl Command {
    /// The program's file name.
    pub(crate) fn name(&self) -> &str {
        let name = self.program.text.rsplit(['/', '\\']).next().unwrap_or_default();
        name.strip_suffix(".exe").unwrap_or(name)
    }

    /// The arguments that are no options.
    pub(crate) fn operands(&self) -> impl DoubleEndedIterator<Item = &Word> {
        self.arguments.iter().filter(|word| !word.text.starts_with('-'))
    }

    /// What it prints, if its own text says so.
    fn output(&self) -> Option<String> {
        let operands = || self.operands().map(|word| word.text.as_str()).collect::<Vec<_>>();
        match self.name() {
            "echo" => Some(Word::joined(self.arguments.iter().skip_while(|w| w.is_option()))),
            "printf" => Some(operands().join("\n").replace("\\n", "\n")),
            "cat" => self.input.clone(),
            _ => None,
        }
    }
}

#[derive(Default)]
struct Reader {
    script: Script,
    folder: Utf8PathBuf,
    variables: Variables,
    last_output: Option<String>,
    bytes_read: usize,
}

enum Step<'tree> {
    Visit {
        node: Node<'tree>,
        /// The grammar hangs the last command's redirections on the whole list or pipeline.
        redirected_by: Option<Node<'tree>>,
        is_piped_into: bool,
    },
    LeaveSubshell(Utf8PathBuf),
}

impl Reader {
    fn read(&mut self, text: &str, depth: usize) -> Result<()> {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into())?;
        let text = text.replace("\\\n", "");
        let tree = parser.parse(&text, None).context("cannot parse the shell command")?;
        let mut steps =
            vec![Step::Visit { node: tree.root_node(), redirected_by: None, is_piped_into: false }];
        while let Some(step) = steps.pop() {
            let (node, redirected_by, is_piped_into) = match step {
                Step::Visit { node, redirected_by, is_piped_into } => {
                    (node, redirected_by, is_piped_into)
                }
                Step::LeaveSubshell(folder) => {
                    self.folder = folder;
                    continue;
                }
            };
            match node.kind() {
                "command" => {
                    let piped = self.last_output.take().filter(|_| is_piped_into);
                    let (words, input) = self.words_and_input(node, redirected_by, &text);
                    self.run(words, input.or(piped), depth)?;
                }
                "variable_assignment" => self.variables.assign(node, &text),
                "file_redirect" => self.redirect(node, &text),
                "subshell" | "command_substitution" | "process_substitution" => {
                    steps.push(Step::LeaveSubshell(self.folder.clone()));
                }
                _ => {}
            }
            steps.extend(steps_within(node, redirected_by, is_piped_into).into_iter().rev());
        }
        Ok(())
    }

    fn words_and_input(
        &mut self,
        command: Node<'_>,
        redirected_by: Option<Node<'_>>,
        text: &str,
    ) -> (Vec<Word>, Option<String>) {
        let mut nodes: Vec<_> = command
            .child_by_field_name("name")
            .and_then(|name| name.child(0))
            .into_iter()
            .collect();
        nodes.extend(field(command, "argument"));
        let mut input = None;
        for part in [Some(command), redirected_by].into_iter().flatten().flat_map(children) {
            match part.kind() {
                // The grammar takes the words after a redirection's file for more files.
                "file_redirect" => nodes.extend(field(part, "destination").into_iter().skip(1)),
                "heredoc_redirect" => {
                    nodes.extend(field(part, "argument"));
                    let body = children(part).into_iter().find(|it| it.kind() == "heredoc_body");
                    input = body.map(|body| word::source(body, text).to_owned());
                }
                "herestring_redirect" => {
                    let word = children(part).pop();
                    input = word.map(|word| self.variables.word(word, text).text);
                }
                _ => {}
            }
        }
        (nodes.into_iter().flat_map(|node| self.variables.words(node, text)).collect(), input)
    }

    fn run(&mut self, words: Vec<Word>, input: Option<String>, depth: usize) -> Result<()> {
        self.bytes_read += words.iter().map(|word| word.text.len() + 1).sum::<usize>()
            + input.as_ref().map_or(0, String::len)
            + self.folder.as_str().len();
        if depth > MAX_NESTING || self.bytes_read > MAX_BYTES_READ {
            refuse!("the shell command is too deeply nested or too long to check"; "run its parts one by one");
        }
        let mut words = words.into_iter();
        let Some(program) = words.next() else { return Ok(()) };
        let command =
            Command { program, arguments: words.collect(), input, folder: self.folder.clone() };
        if let ("cd" | "pushd", Some(target)) = (command.name(), command.operands().next()) {
            self.folder.push(&target.text);
        }
        self.last_output = command.output();
        let (inner, input) = (wrappers::inner(&command), command.input.clone());
        self.script.commands.push(command);
        for inner in inner {
            match inner {
                Inner::Command(words) => self.run(words, input.clone(), depth + 1)?,
                Inner::Script(text) => {
                    let folder = self.folder.clone();
                    self.read(&text, depth + 1)?;
                    self.folder = folder;
                }
            }
        }
        Ok(())
    }

    fn redirect(&mut self, node: Node<'_>, text: &str) {
        let Some(file) = node.child_by_field_name("destination") else { return };
        self.script.redirections.push(Redirection {
            file: self.variables.word(file, text),
            writes: children(node).iter().any(|part| part.kind().contains('>')),
            folder: self.folder.clone(),
        });
    }
}

fn steps_within<'tree>(
    node: Node<'tree>,
    redirected_by: Option<Node<'tree>>,
    mut is_piped_into: bool,
) -> Vec<Step<'tree>> {
    let parts = children(node);
    let (heir, redirected_by) = match node.kind() {
        "redirected_statement" => (node.child_by_field_name("body"), Some(node)),
        "list" | "pipeline" | "negated_command" => (parts.last().copied(), redirected_by),
        _ => (None, None),
    };
    let mut steps = Vec::new();
    for part in parts {
        if part.is_named() {
            let redirected_by = redirected_by.filter(|_| Some(part) == heir);
            steps.push(Step::Visit { node: part, redirected_by, is_piped_into });
        }
        is_piped_into = matches!(part.kind(), "|" | "|&");
    }
    steps
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn field<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(script: &str) -> Vec<String> {
        let line = |c: &Command| Word::joined(std::iter::once(&c.program).chain(&c.arguments));
        Script::parse(script).unwrap().commands.iter().map(line).collect()
    }

    #[test]
    fn a_command_is_found_however_it_is_spelled() {
        for script in [
            "go on now",
            "a && go on now || b",
            "a | go on now &",
            "if true; then for x in 1; do go on now; done; fi",
            "f() { go on now; }",
            "echo \"$(go on now)\"",
            "x=`go on now`",
            "diff <(go on now) b",
            "A=1 'go' \"o\"n n\\ow",
            "go \\\n  on n\\\now",
            "go $'on' now",
            "go >/dev/null on now",
            "env -u X -i A=1 go on now",
            "env -S 'go on' now",
            "sudo -u ann nice -n 5 timeout -k 1 30 nohup go on now",
            "time command go on now",
            "/bin/bash -o pipefail -lc 'cd x; sh -c \"go on now\"'",
            "eval go 'on now'",
            "sh <<'END'\ngo on now\nEND",
            "cd x && bash <<END\ngo on now\nEND",
            "cat <<END | sh\ngo on now\nEND",
            "cat <<END\n$(go on now)\nEND",
            "bash <<< 'go on now'",
            "echo 'go on now' | bash -s",
            "script -qc 'go on now' /dev/null",
            "docker compose exec -T app go on now",
            "php -d memory_limit=1G go on now",
            "find . -name x -exec go on now \\;",
            "C='go on'; $C now",
            "export C=on; go \"${C}\" now",
            "go on now; fi )",
        ] {
            assert!(lines(script).contains(&"go on now".into()), "{script}: {:?}", lines(script));
        }
    }

    #[test]
    fn text_is_not_taken_for_a_command() {
        for script in [
            "echo go on now",
            "git commit -m 'go on now'",
            "grep \"go on now\" a # go on now",
            "cat > a.md <<'END'\ngo on now\n$(go on now)\nEND",
            "echo 'go on now'; sh run.sh",
            "timeout 5 echo go on now",
            "command -v go on now",
        ] {
            assert!(!lines(script).contains(&"go on now".into()), "{script}");
        }
    }

    #[test]
    fn a_folder_change_ends_with_its_subshell() {
        let script = Script::parse("cd a && (cd b; x > one); y < two").unwrap();
        let seen: Vec<_> = (script.redirections.iter())
            .map(|it| (it.folder.join(&it.file.text).into_string(), it.writes))
            .collect();
        assert_eq!(seen, [("a/b/one".into(), true), ("a/two".into(), false)]);
    }

    #[test]
    fn depth_neither_overflows_nor_hides() {
        let deep = format!("{}go on now{}", "( ".repeat(5000), " )".repeat(5000));
        assert_eq!(lines(&deep), ["go on now"]);
        assert!(Script::parse(&format!("{}go", "eval ".repeat(100))).is_err());
        assert!(Script::parse("A='eval $A $A'; eval $A").is_err());
        assert!(Script::parse(&format!("A=xx;{} go $A", "A=$A$A;".repeat(200))).is_ok());
    }
}
