//! `agent-loop learn rule-add` and `rule-drop`

use anyhow::Result;
use camino::Utf8PathBuf;

use super::finding_create::typed_entries;
use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::learn::{self, Enforcement, Engine, NewRule, Person, Root, RuleChange};
use crate::ui::{Tag, Ui};

#[derive(Debug, clap::Args)]
struct Decider {
    /// Who decides
    #[arg(long, value_name = "ACTOR")]
    by: Actor,
    /// Why
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    reason: Option<String>,
    /// Sign with this SSH key: a private key file, or the public key of one in ssh-agent
    #[arg(long, value_name = "KEY")]
    sign: Option<Utf8PathBuf>,
}

/// Put a rule in force at once: agents that work in its scope are told it
///
/// It writes the finding, the proposal and the approval for you.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop learn rule-add 'Keep money in cents' --scope src/Cart --by lead
  agent-loop learn rule-add 'No floats in the cart' --scope src/Cart --by lead \\
      --check 'sh tools/no-floats.sh' --rule-file tools/no-floats.sh")]
pub(super) struct AddArgs {
    /// The rule, as an agent will read it
    #[arg(value_name = "RULE", value_parser = non_blank)]
    text: String,
    /// Where it holds (repeatable) [default: everywhere]
    #[arg(long, value_name = "PATH")]
    scope: Vec<String>,
    /// Also tell it to tasks with this tag (repeatable)
    #[arg(long = "tag", value_name = "LABEL", value_parser = non_blank)]
    tags: Vec<String>,
    /// Make it a hard constraint: tasks in its scope must pass this command (repeatable)
    #[arg(long = "check", value_name = "COMMAND", value_parser = non_blank, requires = "rule_file")]
    checks: Vec<String>,
    /// The file that implements the check
    #[arg(long, value_name = "PATH", requires = "checks")]
    rule_file: Option<String>,
    #[command(flatten)]
    decider: Decider,
}

/// Take a rule or a hard constraint out of force; its record stays, as retired
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn rule-drop 'money in cents' --by lead")]
pub(super) struct DropArgs {
    /// The rule's id, or words that only this rule has
    #[arg(value_name = "RULE", value_parser = non_blank)]
    rule: String,
    #[command(flatten)]
    decider: Decider,
}

pub(super) fn add(ui: &mut Ui, project: &Project, root: &Root, args: &AddArgs) -> Result<Exit> {
    let rule_file = args.rule_file.as_ref().map(|file| project.typed_entry(file)).transpose()?;
    let rule = NewRule {
        text: args.text.trim().into(),
        scope: typed_entries(project, &args.scope)?,
        tags: args.tags.clone(),
        reason: args.decider.reason.clone(),
        enforcement: rule_file.map(|rule_file| Enforcement {
            commands: args.checks.clone(),
            engine: Engine::Ci,
            rule_file,
            rule_id: None,
            registration_files: Vec::new(),
            critical_incident: None,
        }),
    };
    show(ui, &learn::add_rule(project, root, rule, args.decider.person())?, "now holds")
}

pub(super) fn drop(ui: &mut Ui, project: &Project, root: &Root, args: &DropArgs) -> Result<Exit> {
    let (reason, person) = (args.decider.reason.as_deref(), args.decider.person());
    show(ui, &learn::drop_rule(project, root, &args.rule, reason, person)?, "no longer holds")
}

impl Decider {
    fn person(&self) -> Person<'_> {
        Person { name: &self.by, key: self.sign.as_deref() }
    }
}

fn show(ui: &mut Ui, change: &RuleChange, state: &str) -> Result<Exit> {
    let RuleChange { id, rule, scope, warnings, .. } = change;
    let place = if scope == &["/"] { "the whole project".into() } else { scope.join(", ") };
    ui.show_as(change, |page| {
        page.tagged(Tag::Ok, format_args!("{id} {state} in {place}: {rule}"));
        for warning in warnings {
            page.tagged(Tag::Warn, warning);
        }
    })?;
    Ok(Exit::SUCCESS)
}
