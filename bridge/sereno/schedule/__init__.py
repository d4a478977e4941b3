"""A `schedule`: words in either language, cron or an RRULE, read into a timetable of slots."""
