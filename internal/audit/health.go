package audit

// healthRules check whether the nodes and components work.
var healthRules []rule
