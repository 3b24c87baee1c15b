//! What a shell script would run, as far as its text shows. Nothing here runs or judges anything.

mod syntax;
mod word;
mod wrappers;

use std::time::{Duration, Instant};

use anyhow::Result;
use camino::Utf8PathBuf;
use tree_sitter::Node;

use self::syntax::{children, field, source};
use self::word::Variables;
pub(crate) use self::word::Word;
use self::wrappers::Inner;
use super::place;
use crate::base::error::{ErrorKind, refusal};

/// How many wrappers and quoted scripts may lie within each other.
const MAX_NESTING: usize = 16;
/// Variables and `eval` can make a short script spell a huge one.
const MAX_BYTES_READ: usize = 32 << 20;
/// The grammar takes quadratic time on some broken scripts, and a host lets the call through if
/// its hook does not answer.
const TIME_LIMIT: Duration = Duration::from_secs(5);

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
        Self::parse_within(text, TIME_LIMIT)
    }

    fn parse_within(text: &str, limit: Duration) -> Result<Self> {
        let (script, folders, variables, last_output, bytes_read) = Default::default();
        let deadline = Instant::now() + limit;
        let mut reader = Reader { script, folders, variables, last_output, bytes_read, deadline };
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

struct Reader {
    script: Script,
    folders: Folders,
    variables: Variables,
    last_output: Option<String>,
    bytes_read: usize,
    deadline: Instant,
}

#[derive(Clone, Default)]
struct Folders {
    now: Utf8PathBuf,
    /// Where `cd -` and `popd` lead.
    before: Utf8PathBuf,
}

impl Folders {
    fn follow(&mut self, command: &Command) {
        let goes_back = command.arguments.iter().any(|word| word.text == "-");
        let target = match (command.name(), command.operands().next()) {
            ("cd" | "pushd", Some(target)) => target.text.as_str(),
            ("cd", None) if !goes_back => "~",
            ("cd" | "pushd" | "popd", _) => return std::mem::swap(&mut self.now, &mut self.before),
            _ => return,
        };
        self.before.clone_from(&self.now);
        self.now.push(place::expanded(target));
    }
}

enum Step<'tree> {
    Visit {
        node: Node<'tree>,
        /// The grammar hangs the last command's redirections on the whole list or pipeline.
        redirected_by: Option<Node<'tree>>,
        is_piped_into: bool,
    },
    LeaveSubshell(Folders),
}

impl Reader {
    fn read(&mut self, text: &str, depth: usize) -> Result<()> {
        let (text, tree) = syntax::parse(text, self.deadline)?.ok_or_else(too_much)?;
        let mut steps =
            vec![Step::Visit { node: tree.root_node(), redirected_by: None, is_piped_into: false }];
        while let Some(step) = steps.pop() {
            let (node, redirected_by, is_piped_into) = match step {
                Step::Visit { node, redirected_by, is_piped_into } => {
                    (node, redirected_by, is_piped_into)
                }
                Step::LeaveSubshell(folders) => {
                    self.folders = folders;
                    continue;
                }
            };
            match node.kind() {
                "command" => {
                    let piped = self.last_output.take().filter(|_| is_piped_into);
                    let (words, input) = self.words_and_input(node, redirected_by, &text);
                    self.run(words, input.or(piped), depth)?;
                }
                "variable_assignment" => {
                    self.count(node.byte_range().len())?;
                    self.variables.assign(node, &text);
                }
                "file_redirect" => self.redirect(node, &text)?,
                "ERROR" => self.read_by_line(source(node, &text), depth)?,
                "subshell" | "command_substitution" | "process_substitution" => {
                    self.count(0)?;
                    steps.push(Step::LeaveSubshell(self.folders.clone()));
                }
                _ => {}
            }
            steps.extend(steps_within(node, redirected_by, is_piped_into).into_iter().rev());
        }
        Ok(())
    }

    /// Where the grammar gives up, it may swallow the commands of the lines that follow.
    fn read_by_line(&mut self, text: &str, depth: usize) -> Result<()> {
        self.count(text.len())?;
        text.lines().skip(1).try_for_each(|line| self.read(line, depth))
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
                    input = body.map(|body| source(body, text).to_owned());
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
        let bytes = words.iter().map(|word| word.text.len() + 1).sum::<usize>();
        self.count(bytes + input.as_ref().map_or(0, String::len))?;
        if depth > MAX_NESTING {
            return Err(too_much());
        }
        let mut words = words.into_iter();
        let Some(program) = words.next() else { return Ok(()) };
        let folder = self.folders.now.clone();
        let command = Command { program, arguments: words.collect(), input, folder };
        self.folders.follow(&command);
        self.last_output = command.output();
        let (inner, input) = (wrappers::inner(&command), command.input.clone());
        self.script.commands.push(command);
        for inner in inner {
            match inner {
                Inner::Command(words) => self.run(words, input.clone(), depth + 1)?,
                Inner::Script(text) => {
                    let folders = self.folders.clone();
                    self.read(&text, depth + 1)?;
                    self.folders = folders;
                }
            }
        }
        Ok(())
    }

    fn redirect(&mut self, node: Node<'_>, text: &str) -> Result<()> {
        let Some(file) = node.child_by_field_name("destination") else { return Ok(()) };
        let file = self.variables.word(file, text);
        self.count(file.text.len())?;
        let writes = children(node).iter().any(|part| part.kind().contains('>'));
        let folder = self.folders.now.clone();
        self.script.redirections.push(Redirection { file, writes, folder });
        Ok(())
    }

    /// Books a copy of `bytes` and of the folders. Nested parts are copied once for each level.
    fn count(&mut self, bytes: usize) -> Result<()> {
        let Folders { now, before } = &self.folders;
        self.bytes_read += bytes + now.as_str().len() + before.as_str().len();
        if self.bytes_read > MAX_BYTES_READ || Instant::now() > self.deadline {
            return Err(too_much());
        }
        Ok(())
    }
}

fn too_much() -> anyhow::Error {
    refusal(
        ErrorKind::OverLimit,
        "the shell command is too deeply nested or too long to check",
        "run its parts one by one",
    )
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

#[cfg(test)]
mod tests;
