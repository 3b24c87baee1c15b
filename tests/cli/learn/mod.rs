//! `agent-loop learn`
