//! Parses the `[[tools]]` tables.

use hookspec_specs::tools::ToolAction;
use toml::de::DeTable;

use super::ConfigParser;
use crate::model::request::tools::CustomTool;

pub(in crate::config) const TOOL_KEYS: &[&str] =
    &["names", "action", "when", "argument", "directory", "language", "command", "sends"];

impl ConfigParser<'_, '_> {
    pub(super) fn parse_tool(&mut self, table: &DeTable) -> Result<CustomTool, String> {
        let names: Vec<String> = table
            .get("names")
            .map_or_default(|value| self.parse_array(value, |name| Ok(name.into())));
        let action = table
            .get("action")
            .and_then(|value| self.parse_enum("action", value, ToolAction::ALL, ToolAction::name));
        let [when, argument, directory, language, command, sends] =
            ["when", "argument", "directory", "language", "command", "sends"]
                .map(|key| self.get_string(table, key).unwrap_or_default());
        let action = action
            .filter(|_| !names.is_empty())
            .ok_or("a tool needs `names` and a valid `action`")?;
        if (action == ToolAction::Command) == command.is_empty() {
            return Err("`command` and `action = \"command\"` require each other".into());
        }
        Ok(CustomTool { names, action, when, argument, directory, language, command, sends })
    }
}
