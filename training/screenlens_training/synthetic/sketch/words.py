"""Phrases for handwritten text in sketches, grouped by role."""

from random import Random

_PHRASES = {
    "title": "Sign in,Create account,Contact us,My profile,Checkout,Welcome back,Our products,"
    "About us,Settings,Book a table,Order summary,Customer survey,Latest news,Registration form,"
    "Find a flight,Photo gallery,Your basket,New message,Job application,Reset password,Blog,"
    "Dashboard,Feedback,Mi cuenta,Nuevo pedido,Anmeldung,Pricing plans,Search results,Home",
    "label": "Name,First name,Surname,Email,Password,Phone,Address,City,Country,Zip code,User,"
    "Company,Age,Date of birth,Subject,Message,Comments,Quantity,Size,Colour,Language,From,To,"
    "Card number,Website,Category,Username,Notes,State,Ciudad,Fecha,Usuario,Type,Total,Status,ID",
    "action": "OK,Cancel,Save,Send,Submit,Log in,Sign up,Next,Back,Buy now,Add to cart,Search,Go,"
    "Continue,Delete,Apply,Register,Pay,Upload,Accept,Book now,Reset,Finish,Guardar,Subscribe,Add",
    "link": "Read more,Forgot password?,Home,About,Contact,Help,Details,Edit,View all,Privacy,FAQ,"
    "Terms of use,Log out,Shop,Blog,Remove,Learn more,Previous,Next page,My orders,Ver mas,Share",
    "choice": "Yes,No,Maybe,Small,Medium,Large,Red,Green,Blue,Daily,Weekly,Option 1,Option 2,Other,"
    "Cash,Credit card,Music,Sports,Travel,English,Standard,Premium,One way,Return,A,B,Good,Poor",
    "consent": "Remember me,I accept the terms,Send me the newsletter,Keep me signed in,"
    "Same as billing address,I have read the conditions,Save for later,Show password",
    "question": "How did you find us?,Choose a size,Payment method,Interests,Are you a member?,"
    "Delivery,Select one,Preferences,How often?,Rate our service,Filter by,Extras",
    "name": "Product 1,Item name,Post title,User 2,Blue shirt,Room A,Article,Author,Basic plan,"
    "Event name,Team lead,Coffee mug,Chapter 3,Album,Project X,Service two,Recipe,Category 4",
    "value": "$ 25.00,$9.99,12,3 items,45 %,10:30,4 May,120 km,1,2 days,Free,In stock,No. 1042,"
    "$ 149,5 reviews,-20%,Pending,7,2 kg,Paid,18.50",
    "prose": "we make simple tools for,lorem ipsum dolor sit amet,tell us what you think about,"
    "your order is on its way and,some text about the product,all of the people who work here,"
    "please fill in the form below,a short story of how it began,thank you for your visit today",
}
_PHRASES_BY_ROLE = {role: phrases.split(",") for role, phrases in _PHRASES.items()}


def sample_phrase(rng: Random, role: str) -> str:
    """Return a random phrase for `role`, such as `title`, `label`, `action` or `prose`."""
    return rng.choice(_PHRASES_BY_ROLE[role])
