# The demo's agent. A real one is started in the same way, and speaks with the same commands.
case "$SERENO_CARD_PATH" in
*Summarise*)
    sereno log "reading 12 clippings"
    mkdir -p Answers
    echo "Three threads ran through this week's reading." >"Answers/Reading list.md"
    sereno done "[[Reading list]]" --say "12 clippings, three threads"
    ;;
*Publish*)
    sereno log "found two drafts"
    sereno block "two drafts tell the same story. Which one goes out?"
    ;;
*)
    echo "feed.xml: no such file" >&2
    exit 1
    ;;
esac
