package schedule

import _ "time/tzdata" // Windows has no zone files
