package io.coldgate.execution.route;

import io.coldgate.execution.hot.TemplateSlot;
import org.jspecify.annotations.Nullable;

/**
 * What the event loop knows of the command that it is screening, beside the statement.
 *
 * @param status the session's status flags
 * @param canRepeat whether the protocol lets it drop the response, and run the statement again
 * @param slot null unless the statement is prepared
 */
public record Screening(
        int status, boolean canRepeat, @Nullable TemplateSlot slot) {}
