package io.coldgate.plan.calcite;

/** Says why a query has no plan. */
final class NoPlanException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    NoPlanException(String reason) {
        super(reason, null, false, false);
    }
}
