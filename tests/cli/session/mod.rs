//! `agent-loop session`
