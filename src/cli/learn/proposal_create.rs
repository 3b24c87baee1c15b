//! `agent-loop learn proposal-create`

use anyhow::Result;

use super::finding_create::typed_entries;
use super::one_of;
use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::learn::{self, Created, Enforcement, Engine, NewProposal, Root, Tier};
use crate::ui::Ui;

/// Propose a rule from findings; a person then approves or rejects it
///
/// What you leave out comes from the findings. It prints the new id.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop learn proposal-create --finding finding.2026-01-05.8c1d4e --rule 'Keep money in cents'
  agent-loop learn proposal-create --finding finding.2026-01-05.8c1d4e --rule 'No floats in the cart' \\
      --check 'sh tools/no-floats.sh' --rule-file tools/no-floats.sh --critical-incident 'Wrong invoices'")]
pub(super) struct Args {
    /// A validated finding that the rule rests on (repeatable)
    #[arg(long = "finding", value_name = "ID", required = true, value_parser = non_blank)]
    findings: Vec<String>,
    /// The rule, as a briefing will say it
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    rule: String,
    /// A note to remember, or a procedure to follow
    #[arg(long = "type", value_name = "TYPE", value_parser = one_of::<Tier>(&["memory", "skill"]))]
    #[arg(default_value = "memory", conflicts_with = "checks")]
    tier: Tier,
    /// Its subject; two rules with one subject block a briefing [default: the rule]
    #[arg(long, value_name = "LABEL", value_parser = non_blank, allow_hyphen_values = true)]
    target: Option<String>,
    /// Where it holds (repeatable); a path that no finding has needs --reason
    #[arg(long, value_name = "PATH")]
    scope: Vec<String>,
    /// Also select it for tasks with this tag (repeatable)
    #[arg(long = "tag", value_name = "LABEL", value_parser = non_blank)]
    tags: Vec<String>,
    /// Why it should hold [default: the findings' conclusions]
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    reason: Option<String>,
    /// Where it stops holding
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    boundary: Option<String>,
    /// A check to suggest with it (repeatable) [default: the findings' test commands]
    #[arg(long, value_name = "COMMAND", value_parser = non_blank)]
    validation: Vec<String>,
    /// Who proposes it [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "ACTOR")]
    by: Option<Actor>,
    #[command(flatten)]
    constraint: ConstraintArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "As a hard constraint")]
struct ConstraintArgs {
    /// A command that tasks in scope must pass (repeatable)
    #[arg(long = "check", value_name = "COMMAND", value_parser = non_blank, requires = "rule_file")]
    checks: Vec<String>,
    /// The file that implements the check
    #[arg(long, value_name = "PATH", requires = "checks")]
    rule_file: Option<String>,
    /// What runs the check [default: ci]
    #[arg(long, requires = "checks")]
    #[arg(value_parser = one_of::<Engine>(&["ci", "test", "phpstan", "phpcs", "php_cs_fixer"]))]
    engine: Option<Engine>,
    /// The constraint's name [default: made from the rule]
    #[arg(long, value_name = "ID", value_parser = non_blank, requires = "checks")]
    rule_id: Option<String>,
    /// A file that switches the check on, like phpstan.neon (repeatable)
    #[arg(long, value_name = "PATH", requires = "checks")]
    registered_in: Vec<String>,
    /// Why one finding is enough; otherwise a constraint needs two
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true, requires = "checks")]
    critical_incident: Option<String>,
}

pub(super) fn run(ui: &mut Ui, project: &Project, root: &Root, args: &Args) -> Result<Exit> {
    let constraint = &args.constraint;
    let enforcement = match &constraint.rule_file {
        Some(file) => Some(Enforcement {
            commands: constraint.checks.clone(),
            engine: constraint.engine.unwrap_or_default(),
            rule_file: project.typed_entry(file)?,
            rule_id: constraint.rule_id.clone(),
            registration_files: typed_entries(project, &constraint.registered_in)?,
            critical_incident: constraint.critical_incident.clone(),
        }),
        None => None,
    };
    let proposal = NewProposal {
        findings: args.findings.clone(),
        rule: args.rule.clone(),
        by: project.actor(args.by.as_ref())?,
        tier: args.tier,
        target: args.target.clone(),
        scope: typed_entries(project, &args.scope)?,
        tags: args.tags.clone(),
        reason: args.reason.clone(),
        boundary: args.boundary.clone(),
        validation: args.validation.clone(),
        enforcement,
    };
    show_candidate(ui, &learn::create_proposal(project, root, &proposal)?)
}

/// The id stands alone on stdout, for a script to take.
pub(super) fn show_candidate(ui: &mut Ui, created: &Created) -> Result<Exit> {
    let id = &created.id;
    ui.show_as(created, |page| page.line(id))?;
    if !ui.is_json() {
        for warning in &created.warnings {
            ui.warn(warning);
        }
        ui.aside(|page| {
            page.line(format_args!("A person decides on it: agent-loop learn show {id}"))
        });
    }
    Ok(Exit::SUCCESS)
}
