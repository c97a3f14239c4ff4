/** What a materialised view's query means: which keys a changed row touches, and the query for some keys alone. */
@NullMarked
package io.coldgate.planner.view;

import org.jspecify.annotations.NullMarked;
