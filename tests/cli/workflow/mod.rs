//! `agent-loop workflow`
