# The verifier's turn. Its one finding has a repro that is green, so Fleet has work to do between the turn and the vote.
RUN="verifier#$CALL"
. "$scripts/witness.sh"
tree=$(shown_tree)
note verifying "$tree"
hold 'verifier script'
cat <<END
{ "findings": [{ "title": "No", "file": "plain-1.txt", "detail": "No.", "repro": "NOTES=$NOTES sh $scripts/check" }] }
END
note verified "$tree"
