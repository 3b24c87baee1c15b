//! Steps for a person to review and run, which give an agent its helper programs.

use anyhow::Result;
use serde::Serialize;

use super::settings::{Agent, Settings};
use super::{Host, Report};
use crate::base::error::refuse;
use crate::base::json::display_as_json_name;
use crate::base::step::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Profile {
    Linux,
    Wsl2,
    #[value(alias = "powershell")]
    Windows,
}
display_as_json_name!(Profile);

#[derive(Debug, Serialize)]
pub(crate) struct InstallPlan {
    pub(crate) profile: Profile,
    pub(crate) agent: Agent,
    pub(crate) steps: Vec<InstallStep>,
    #[serde(flatten)]
    pub(crate) remarks: Report,
}

#[derive(Debug, Serialize)]
pub(crate) struct InstallStep {
    pub(crate) purpose: String,
    pub(crate) command: Option<String>,
}

pub(crate) fn install_plan(
    settings: &Settings,
    profile: Profile,
    agent: &str,
) -> Result<InstallPlan> {
    let mut remarks = settings.remarks.clone();
    let agent = settings.agent(agent, &mut remarks)?;
    let (rtk_flag, host) = match agent {
        Agent::Claude => ("", Host::Claude),
        Agent::Codex => (" --codex", Host::Codex),
        Agent::Antigravity | Agent::Gemini => (" --gemini", Host::Gemini),
        Agent::Copilot => {
            refuse!(Invalid, "there is no install plan for copilot"; "name codex, claude, gemini or antigravity")
        }
    };
    let (place, ripgrep) = match profile {
        Profile::Linux => ("this Linux account", "sudo apt install ripgrep"),
        Profile::Wsl2 => ("WSL2, not Windows itself", "sudo apt install ripgrep"),
        Profile::Windows => ("Windows, not WSL2", "winget install BurntSushi.ripgrep.MSVC"),
    };
    let steps = [
        (format!("Work where {agent} runs: {place}"), None),
        ("Check for Node 18 or later".into(), Some("node --version".into())),
        ("Install ripgrep, for fast searches".into(), Some(ripgrep.into())),
        (
            "For shorter replies, install Caveman: https://github.com/JuliusBrussee/caveman".into(),
            None,
        ),
        ("For shorter command output, install RTK: https://github.com/rtk-ai/rtk".into(), None),
        (format!("Hook RTK into {agent}"), Some(format!("rtk init -g{rtk_flag}"))),
        (
            "Wire agent-loop into this project".into(),
            Some(Step::SetUpHost { host: Some(host.to_string()) }.to_string()),
        ),
    ];
    let steps = steps.map(|(purpose, command)| InstallStep { purpose, command }).into();
    Ok(InstallPlan { profile, agent, steps, remarks })
}
