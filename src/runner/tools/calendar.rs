//! A chat's tools for the date and for reminders, which are kept in a file.

use anyhow::{Context, Result, bail};
use camino::Utf8Path;
use jiff::SignedDuration;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::catalog::{CurrentDate, Schedule};
use crate::base::clock::Time;
use crate::base::project::Project;
use crate::base::{env, json, store};

#[derive(PartialEq, Serialize, Deserialize)]
struct Reminder {
    at: Time,
    message: String,
}

pub(super) fn date(project: &Project, args: &CurrentDate) -> Result<String> {
    let local = || {
        let named = env::var("TZ").and_then(|name| zone(&name).ok());
        named.or_else(|| TimeZone::tzif("local", &fs_err::read("/etc/localtime").ok()?).ok())
    };
    let zone = args.timezone.as_deref().map(zone).transpose()?.or_else(local);
    let now = project.now().instant().context("the clock is wrong")?;
    Ok(now
        .to_zoned_datetime(zone.unwrap_or(TimeZone::UTC))
        .strftime("%A, %Y-%m-%d %H:%M:%S %:z")
        .to_string())
}

fn zone(name: &str) -> Result<TimeZone> {
    if name.eq_ignore_ascii_case("UTC") {
        return Ok(TimeZone::UTC);
    }
    let is_name = !name.starts_with('/') && !name.contains('.');
    let path = Utf8Path::new("/usr/share/zoneinfo").join(name);
    let Some(rules) = is_name.then(|| store::read_bytes(&path).ok()).flatten().flatten() else {
        bail!("this machine knows no time zone `{name}`");
    };
    Ok(TimeZone::tzif(name, &rules)?)
}

pub(super) fn schedule(project: &Project, file: &Utf8Path, args: Schedule) -> Result<String> {
    let now = project.now().instant().context("the clock is wrong")?;
    let at = Time::from(now.checked_add(SignedDuration::from_secs(args.after_seconds.into()))?);
    let mut tx = project.transaction()?;
    let mut reminders = read(file)?;
    reminders.push(Reminder { at: at.clone(), message: args.message });
    tx.write_json(file, &reminders)?;
    tx.commit()?;
    Ok(format!("The reminder is set for {at}."))
}

/// A reminder that is due is only forgotten once `deliver` has taken it.
pub(in crate::runner) fn deliver_reminders(
    project: &Project,
    file: &Utf8Path,
    mut deliver: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    let now = project.now().instant();
    for due in read(file)?.into_iter().filter(|reminder| reminder.at.instant() <= now) {
        deliver(&due.message)?;
        let mut tx = project.transaction()?;
        let mut reminders = read(file)?;
        reminders.retain(|reminder| *reminder != due);
        tx.write_json(file, &reminders)?;
        tx.commit()?;
    }
    Ok(())
}

fn read(file: &Utf8Path) -> Result<Vec<Reminder>> {
    Ok(json::read(file)?.unwrap_or_default())
}
