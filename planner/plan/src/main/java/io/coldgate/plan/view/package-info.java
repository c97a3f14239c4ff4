/**
 * Plans the incremental refresh of a materialised view: which keys a changed row affects, and the query that recomputes
 * them.
 */
package io.coldgate.plan.view;
