//! `agent-loop board`
