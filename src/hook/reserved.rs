//! The commands of agent-loop that are a person's to run.

use super::shell::{Command, Word};

/// A command's words, the option that it takes to be reserved (if any), and what it does.
const RESERVED: [(&[&str], Option<&str>, &str); 24] = [
    (&["workflow", "approve"], None, "approves a brief"),
    (&["workflow", "reject"], None, "rejects a brief"),
    (&["review", "comment"], None, "makes a reviewer's remark"),
    (&["review", "accept"], None, "accepts work"),
    (&["review", "serve"], None, "opens the page on which people decide"),
    (&["session", "brief", "approve"], None, "approves a brief"),
    (&["workflow", "close"], Some("--accept-risk"), "waives a gate"),
    (&["workflow", "solver", "approve"], None, "approves a solver"),
    (&["workflow", "run"], Some("--auto-approve"), "approves a solver"),
    (&["workflow", "answer"], None, "gives a person's answer"),
    (&["session", "chat"], None, "can approve a solver and answer a run"),
    (&["edit", "discard"], Some("--by"), "waives an edit's verdict"),
    (&["learn", "rule-add"], None, "decides on guidance"),
    (&["learn", "rule-drop"], None, "decides on guidance"),
    (&["learn", "proposal-approve"], None, "decides on guidance"),
    (&["learn", "proposal-reject"], None, "decides on guidance"),
    (&["learn", "proposal-acknowledge"], None, "decides on guidance"),
    (&["learn", "proposal-mark-applied"], None, "decides on guidance"),
    (&["learn", "proposal-retire"], None, "decides on guidance"),
    (&["learn", "finding-transition"], None, "decides on a finding"),
    (&["learn", "constraint-loop"], Some("--approve-candidate"), "decides on guidance"),
    (&["init", "signer", "add"], None, "says who may approve"),
    (&["init", "signer", "remove"], None, "says who may approve"),
    (&["init", "setup"], Some("--remove"), "takes the hooks out"),
];

pub(super) fn objection(command: &Command) -> Option<String> {
    let is_ours = matches!(command.name(), "agent-loop" | "agent-loop.phar");
    // A program that a variable names may be ours.
    if !is_ours && command.program.is_known {
        return None;
    }
    let has = |option: &str| command.arguments.iter().any(|word| word.text.starts_with(option));
    let mut possible = RESERVED.iter().filter(|(_, option, _)| option.is_none_or(has));
    possible.find_map(|(path, option, does)| {
        let mut rest = command.arguments.as_slice();
        for name in *path {
            let (word, tail) = next_subcommand(rest)?;
            if is_ours && !word.is_known {
                return Some(format!(
                    "`{}` hides which agent-loop command this is, and some are for people only. Spell it out.",
                    word.text
                ));
            }
            rest = (word.text == *name).then_some(tail)?;
        }
        let asks_for_help = matches!(rest, [only] if ["--help", "-h"].contains(&&*only.text));
        (!asks_for_help).then(|| {
            let words: Vec<_> = path.iter().copied().chain(*option).collect();
            format!(
                "`agent-loop {}` {does}, which only a person may do. \
                 Stop, and ask them to run it in their own terminal.",
                words.join(" ")
            )
        })
    })
}

/// Every option that may stand before a subcommand takes a value.
fn next_subcommand(mut words: &[Word]) -> Option<(&Word, &[Word])> {
    loop {
        let (word, rest) = words.split_first()?;
        words = match word.text.as_str() {
            _ if !word.is_option() => return Some((word, rest)),
            "--" => rest,
            option if option == "-C" || (option.starts_with("--") && !option.contains('=')) => {
                rest.get(1..)?
            }
            _ => rest,
        };
    }
}
