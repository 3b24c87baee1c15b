//! `agent-loop recall`
