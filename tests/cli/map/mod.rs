//! `agent-loop map`
