# The demo's agent. A real one is started in the same way, and speaks with the same commands.
case "$SERENO_CARD_PATH" in
*Summarise*)
    sereno log "reading 12 clippings"
    mkdir -p Answers
    echo "Three threads ran through this week's reading." >"Answers/Reading list.md"
    sereno done "[[Reading list]]" --say "12 clippings, three threads"
    ;;
*Publish*)
    answer=$(sed -n 's/^The owner answered: //p') # its prompt is on its standard input
    if [ -z "$answer" ]; then
        sereno log "found two drafts"
        sereno block "Two drafts tell the same story. Which one goes out?" --option "The short one" --option "The long one"
    else
        echo "$answer" >Published.md
        sereno done Published.md --say "published, as you chose"
    fi
    ;;
*Clear*)
    rm Inbox/*.md
    sereno nothing "the inbox is empty"
    ;;
*)
    echo "feed.xml: no such file" >&2
    exit 1
    ;;
esac
