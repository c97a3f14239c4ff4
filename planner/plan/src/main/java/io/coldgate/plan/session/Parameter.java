package io.coldgate.plan.session;

import org.jspecify.annotations.Nullable;

/**
 * A bound value, as the client sent it.
 *
 * @param value its binary-protocol bytes, without a length before them; null for NULL
 *
 */
public record Parameter(int type, boolean unsigned, byte @Nullable [] value) {}
