import { createIcon } from "../icons.js";
import { choose } from "../random.js";
import { h } from "../rendering.js";
import { accent, colourScheme, isCompact, radius, setTokens } from "../theme.js";

const mui = window.MaterialUI;
const size = isCompact ? "small" : "medium";
const field = {
  size: choose(["small", "small", "medium"]),
  variant: choose(["outlined", "outlined", "filled", "standard"]),
  fullWidth: true,
};
const theme = mui.createTheme({
  palette: { mode: colourScheme, primary: { main: accent } },
  shape: { borderRadius: radius },
  typography: { button: { textTransform: choose(["none", "uppercase"]) } },
});
const [cardVariant, chipVariant] = [choose(["outlined", "elevation"]), choose(["outlined", "filled"])];
setTokens({ font: "Roboto", icon: "22px" });

const createChoice =
  (type) =>
  ({ label, checked, disabled }) => {
    const control = h(type, { defaultChecked: checked, disabled, size });
    return label ? h(mui.FormControlLabel, { label, disabled, control, sx: { width: "fit-content" } }) : control;
  };
const createItemIcon = (icon) => icon && h(mui.ListItemIcon, { sx: { minWidth: 38 } }, createIcon(icon));

export default {
  Root: ({ children }) => h(mui.ThemeProvider, { theme }, children),
  Button: ({ label, icon, variant, disabled }) =>
    h(
      mui.Button,
      {
        variant: { primary: "contained", secondary: "outlined" }[variant],
        size,
        disabled,
        startIcon: icon && createIcon(icon),
      },
      label,
    ),
  IconButton: ({ icon, selected, disabled }) =>
    selected
      ? h(mui.ToggleButton, { value: icon, selected, size: "small", "aria-label": icon }, createIcon(icon))
      : h(mui.IconButton, { size, disabled, "aria-label": icon }, createIcon(icon)),
  Input: ({ icon, value, ...properties }) =>
    h(mui.TextField, {
      ...field,
      ...properties,
      hiddenLabel: !properties.label,
      rows: 3,
      defaultValue: value,
      InputProps: icon && { startAdornment: h(mui.InputAdornment, { position: "start" }, createIcon(icon)) },
    }),
  Select: ({ label, options }) =>
    h(
      mui.TextField,
      { ...field, label, hiddenLabel: !label, select: true, defaultValue: options[0] },
      options.map((value) => h(mui.MenuItem, { value }, value)),
    ),
  Checkbox: createChoice(mui.Checkbox),
  Radio: createChoice(mui.Radio),
  Switch: ({ checked, disabled }) =>
    h(mui.Switch, { defaultChecked: checked, disabled, size, inputProps: { role: "switch" } }),
  Slider: ({ value }) => h(mui.Slider, { defaultValue: value, size }),
  Progress: ({ value }) => h(mui.LinearProgress, { value, variant: "determinate" }),
  Chip: ({ label, tone }) => h(mui.Chip, { label, color: tone, size, variant: chipVariant }),
  Tabs: ({ items, index }) =>
    h(
      mui.Tabs,
      { value: index },
      items.map(({ label, icon }) =>
        h(mui.Tab, { label, icon: icon && createIcon(icon), iconPosition: "start", sx: { minHeight: 44 } }),
      ),
    ),
  Segments: ({ items, index }) =>
    h(
      mui.ToggleButtonGroup,
      { value: index, exclusive: true, size: "small", color: "primary" },
      items.map(({ label }, value) => h(mui.ToggleButton, { value }, label)),
    ),
  Navigation: ({ items, index }) =>
    h(
      mui.List,
      { dense: isCompact, component: "nav" },
      items.map(({ label, icon }, itemIndex) =>
        h(
          mui.ListItemButton,
          { selected: itemIndex === index, "aria-current": itemIndex === index },
          createItemIcon(icon),
          h(mui.ListItemText, { primary: label }),
        ),
      ),
    ),
  Menu: ({ items }) =>
    h(
      mui.Paper,
      { elevation: 8 },
      h(
        mui.MenuList,
        { dense: isCompact },
        items.map(({ label, icon, disabled }) => h(mui.MenuItem, { disabled }, createItemIcon(icon), label)),
      ),
    ),
  Card: ({ children }) =>
    h(mui.Card, { variant: cardVariant, sx: { p: 2, overflow: "visible", minWidth: 0 } }, children),
  Table: ({ columns, rows, index }) =>
    h(
      mui.Table,
      { size: "small" },
      h(
        mui.TableHead,
        h(
          mui.TableRow,
          columns.map((column) => h(mui.TableCell, column)),
        ),
      ),
      h(
        mui.TableBody,
        rows.map((cells, rowIndex) =>
          h(
            mui.TableRow,
            { selected: rowIndex === index, "aria-selected": rowIndex === index },
            cells.map((cell) => h(mui.TableCell, cell)),
          ),
        ),
      ),
    ),
  Pagination: ({ page, count }) =>
    h(mui.Pagination, { page, count, color: "primary", shape: choose(["rounded", "circular"]) }),
  Alert: ({ text }) => h(mui.Alert, { severity: choose(["info", "warning", "success"]) }, text),
  Dialog: ({ title, children, actions }) =>
    h(
      mui.Dialog,
      { open: true, fullWidth: true, maxWidth: "xs", transitionDuration: 0 },
      h(mui.DialogTitle, title),
      h(mui.DialogContent, children),
      h(mui.DialogActions, actions),
    ),
};
