package io.coldgate.planner.route;

import org.jspecify.annotations.Nullable;

/** Leave to relay a statement untouched. It holds for as long as the knowledge that it was given under. */
public record Passage(
        Mentions mentions, Knowledge knowledge, @Nullable String schema, boolean learnsNames) {
    public Request.Origin origin() {
        return new Request.Origin(schema, mentions.dialect);
    }
}
