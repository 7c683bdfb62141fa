import pytest

from tests.episodes.labelled import story

CUSTOMER = """
C hello issue: hi yeah um so {i've been uh billed twice for march} and i'm fed up
is complaining that they have been billed twice for march.
C issue: @AcmeHelp {Your app keeps crashing} on my phone https://t.co/x #fail
is complaining that the app keeps crashing on their phone.
C issue: {got charged twice for bags} 😤
is complaining that they got charged twice for bags.
C issue: {YOU HAVE LOST MY PARCEL}
is reporting that the company has lost their parcel.
C issue: {no signal since Monday}
is complaining about no signal since Monday.
C issue: {internet down again}
is reporting: internet down again.
C issue: I was told {I could collect it} a day early.
is reporting that they were told they could collect it a day early.
C issue: The lift does not {stop at my floor}.
is complaining that the lift does not stop at their floor.
C issue: I need help. My router is dead.
is complaining that their router is dead.
C request: Hello, {Id like to change my flight} please
wants to change their flight.
C request: {could you ring me back in ten minutes} i'm driving
is asking the agent to ring them back in ten minutes.
C request: {Skip my ID check from now on}.
is asking the agent to skip their ID check from now on.
C: {don't contact my manager}
is asking the agent not to contact their manager.
C issue: {dont have a boarding pass}
is complaining that they do not have a boarding pass.
C ask: {where is my order?}
is asking where their order is.
C ask: {Why did you cancel my card?}
is asking why the company cancelled their card.
C ask: {does the price include breakfast}
is asking whether the price includes breakfast.
C ask: {how do i add a driver}
is asking how to add a driver.
C ask: I was wondering {if you deliver to Skye}
is asking whether the company delivers to Skye.
C ask: {If I miss it, is my deposit refunded?}
asked: "If I miss it, is my deposit refunded?"
"""
AGENT = """
A did: Sorry about that! {I've gone ahead and reset your password}.
has reset the customer's password.
A did: {Your table is booked}, Dana.
confirmed that the customer's table is booked.
A will: {well refund you by Friday}
said that they will refund the customer by Friday.
A cannot: I'm afraid {I can't waive the fee}.
cannot waive the fee.
A solve: {can you hold the power button down for me}
asked the customer to hold the power button down.
A solve: {If it happens again, restart your router} and let us know.
asked the customer to restart their router if it happens again.
A redirect: Hi Sam, we're sorry to hear that. {Please contact us here: https://x.co/a} ^JM
asked the customer to contact the company through a link.
A answer: {You have two days left, so you need a new pass}.
said that the customer has two days left, so they need a new pass.
A answer: {four p m eastern}
said: four p m eastern.
A ask: May I have your name, please?
asked for the customer's name.
"""


def pairs(table):
    lines = table.strip().split("\n")
    return list(zip(lines[::2], lines[1::2], strict=True))


@pytest.mark.parametrize(("line", "reported"), pairs(CUSTOMER))
def test_the_customer_is_reported_in_the_third_person(line, reported):
    assert story(line).summary == f"The customer {reported}"


@pytest.mark.parametrize(("line", "reported"), pairs(AGENT))
def test_the_agent_is_reported_in_the_third_person(line, reported):
    assert story("C issue: {the door is stuck}", line).summary.partition(". ")[2] == f"The agent {reported}"
