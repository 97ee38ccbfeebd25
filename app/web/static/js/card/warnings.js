export const leaksOf = (model) => model.card.warnings.filter(({ code }) => code === "outcome_leak");
